//go:build !wasip1

package web

import "net/http"

func transport() http.RoundTripper { return http.DefaultTransport }
