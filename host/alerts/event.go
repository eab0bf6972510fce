package alerts

import (
	"fmt"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// event is an alert while it is read from JSON. It keeps the first field that makes no sense.
type event struct {
	Alert
	client   netip.Addr // of the flow
	reporter netip.Addr // the host whose own log it comes from
	zone     *time.Location
	err      error
}

// severityOf converts the priority of Suricata and Snort, in which 1 is the highest.
func severityOf(priority int64) int {
	if priority >= 1 && priority <= 3 {
		return int(5 - priority)
	}
	return 1
}

func list(words gjson.Result) string {
	var all []string
	for _, word := range words.Array() {
		all = append(all, text(word))
	}
	return strings.Join(all, ",")
}

// text copies a string, so that an alert does not keep its whole line in memory.
func text(value gjson.Result) string { return strings.Clone(value.String()) }

func (e *event) refuse(name string, value gjson.Result, what string) {
	e.err = fmt.Errorf("%s is %.60q, which is not %s", name, value.String(), what)
}

func (e *event) address(name string, value gjson.Result) netip.Addr {
	if value.String() == "" {
		return netip.Addr{}
	}
	address, err := netip.ParseAddr(value.Str)
	if err != nil {
		e.refuse(name, value, "an IP address")
	}
	return Canonical(address)
}

func (e *event) number(name string, value gjson.Result, most uint64) int {
	if value.Type == gjson.Null {
		return 0
	}
	n, err := strconv.ParseUint(value.String(), 10, 64)
	if err != nil || n > most {
		e.refuse(name, value, fmt.Sprintf("a whole number from 0 to %d", most))
	}
	return int(n)
}

func (e *event) time(value gjson.Result) time.Time {
	if value.Type == gjson.Null {
		return time.Time{}
	}
	// Suricata writes its offset without a colon, log shippers add one, and Suricata 2 wrote local time without any.
	for _, layout := range []string{"2006-01-02T15:04:05Z0700", time.RFC3339, "2006-01-02T15:04:05"} {
		if t, err := time.ParseInLocation(layout, value.Str, e.zone); err == nil && t.UTC().Year() >= 0 && t.UTC().Year() <= 9999 {
			return t.UTC()
		}
	}
	e.refuse("timestamp", value, "a time like 2024-05-30T20:07:13.208777+0200")
	return time.Time{}
}
