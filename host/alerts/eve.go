package alerts

import (
	"errors"
	"fmt"
	"math"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// maxContainers bounds the nesting of an event, since gjson's validator recurses without a limit.
const maxContainers = 100_000

// parseEVE reads one event of Suricata's EVE output. Most events are not alerts.
func parseEVE(event string, home Home) (alert Alert, isAlert bool, err error) {
	if len(event) > maxContainers && strings.Count(event, "[")+strings.Count(event, "{") > maxContainers {
		return alert, false, fmt.Errorf("the event holds more than %d lists and objects", maxContainers)
	}
	if event[0] != '{' {
		return alert, false, errors.New("not a JSON object")
	}
	if !gjson.Valid(event) {
		return alert, false, errors.New("broken or incomplete JSON")
	}
	if kind := gjson.Get(event, "event_type"); kind.Type != gjson.String {
		return alert, false, errors.New("no event_type")
	} else if kind.Str != "alert" {
		return alert, false, nil
	}
	e := eveEvent{Alert: Alert{Format: "suricata-eve"}}
	gjson.Parse(event).ForEach(e.field)
	if e.err == nil && e.Severity == 0 {
		e.err = errors.New(`an alert event without an "alert" object`)
	}
	if !e.client.IsValid() {
		switch e.direction {
		case "to_server":
			e.client = e.SrcIP
		case "to_client":
			e.client = e.DestIP
		}
	}
	e.assignSides(home, e.client)
	return e.Alert, e.err == nil, e.err
}

type eveEvent struct {
	Alert
	client    netip.Addr
	direction string
	err       error
}

func (e *eveEvent) field(key, value gjson.Result) bool {
	switch name := key.Str; name {
	case "timestamp":
		e.Time = e.time(value)
	case "src_ip":
		e.SrcIP = e.address(name, value)
	case "dest_ip":
		e.DestIP = e.address(name, value)
	case "src_port":
		e.SrcPort = e.number(name, value, math.MaxUint16)
	case "dest_port":
		e.DestPort = e.number(name, value, math.MaxUint16)
	case "proto":
		e.Proto = text(value)
	case "host":
		e.Host = text(value)
	case "direction":
		e.direction = value.Str
	case "flow":
		e.client = e.address("flow.src_ip", value.Get("src_ip"))
	case "alert":
		if value.IsObject() {
			e.Severity = 1
			value.ForEach(e.alertField)
		}
	}
	return e.err == nil
}

func (e *eveEvent) alertField(key, value gjson.Result) bool {
	switch key.Str {
	case "signature_id":
		e.ID = e.number("alert.signature_id", value, math.MaxUint32)
	case "signature":
		e.Signature = text(value)
	case "category":
		e.Category = text(value)
	case "severity":
		if priority := value.Int(); priority >= 1 && priority <= 3 {
			e.Severity = int(5 - priority)
		}
	case "source":
		e.Attacker = e.address("alert.source.ip", value.Get("ip"))
	case "target":
		e.Target = e.address("alert.target.ip", value.Get("ip"))
	}
	return e.err == nil
}

// text copies a string, so that an alert does not keep its whole line in memory.
func text(value gjson.Result) string { return strings.Clone(value.String()) }

func (e *eveEvent) refuse(name string, value gjson.Result, what string) {
	e.err = fmt.Errorf("%s is %.60q, which is not %s", name, value.String(), what)
}

func (e *eveEvent) address(name string, value gjson.Result) netip.Addr {
	if value.String() == "" {
		return netip.Addr{}
	}
	address, err := netip.ParseAddr(value.Str)
	if err != nil {
		e.refuse(name, value, "an IP address")
	}
	return canonical(address)
}

func (e *eveEvent) number(name string, value gjson.Result, most uint64) int {
	if value.Type == gjson.Null {
		return 0
	}
	n, err := strconv.ParseUint(value.String(), 10, 64)
	if err != nil || n > most {
		e.refuse(name, value, fmt.Sprintf("a whole number from 0 to %d", most))
	}
	return int(n)
}

func (e *eveEvent) time(value gjson.Result) time.Time {
	if value.Type == gjson.Null {
		return time.Time{}
	}
	// Suricata writes its offset without a colon. Log shippers add one.
	for _, layout := range []string{"2006-01-02T15:04:05Z0700", time.RFC3339} {
		if t, err := time.Parse(layout, value.Str); err == nil && t.UTC().Year() >= 0 && t.UTC().Year() <= 9999 {
			return t.UTC()
		}
	}
	// Without a zone, as Suricata 2 wrote it, the time is not known. That is no reason to lose the alert.
	if _, err := time.Parse("2006-01-02T15:04:05", value.Str); err != nil {
		e.refuse("timestamp", value, "a time like 2024-05-30T20:07:13.208777+0200")
	}
	return time.Time{}
}
