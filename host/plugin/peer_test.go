//go:build wasip1

package plugin_test

// go mod tidy does not look in testdata, where the benchmark's Extism guest needs this.
import _ "github.com/extism/go-pdk"
