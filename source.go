// Package riposte holds no API: that is package host, and package sdk for plugins.
package riposte

import "embed"

// PluginSource is the part of this module that a plugin and its tests build on. Each new plugin gets a copy, so
// that it needs no checkout. Only a package at the root can embed go.mod and go.sum.
//
//go:embed go.mod go.sum sdk host/internal/diag host/internal/text host/internal/yamldoc
//go:embed host/plugin/*.go host/plugin/conformance host/plugin/internal host/plugin/plugintest
var PluginSource embed.FS
