// Package bench holds only benchmarks: those that run the command, a browser or a peer. They need Linux, and
// docs/performance.md has their method.
package bench
