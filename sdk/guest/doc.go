// Package guest serves a plugin as a wasip1 module. Authors use it through package serve. It links no gRPC.
package guest
