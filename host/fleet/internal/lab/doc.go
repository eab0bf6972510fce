// Package lab runs a fleet's real processes on loopback, for tests and benchmarks. It needs Unix.
package lab
