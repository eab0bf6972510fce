package alerts

import (
	"errors"
	"math"

	"github.com/tidwall/gjson"
)

// readEVE reads an alert event of Suricata.
func (e *event) readEVE(object gjson.Result) {
	eve := eveEvent{event: e}
	e.Format = "suricata-eve"
	object.ForEach(eve.field)
	if e.err == nil && e.Severity == 0 {
		e.err = errors.New(`an alert event without an "alert" object`)
	}
	if !e.client.IsValid() {
		switch eve.direction {
		case "to_server":
			e.client = e.SrcIP
		case "to_client":
			e.client = e.DestIP
		}
	}
	e.Forgeable = e.SrcIP.IsValid() && (e.Proto != "TCP" || !eve.established)
}

type eveEvent struct {
	*event
	direction   string
	established bool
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
		// A server sends more than headers only once the handshake has proven the client's address.
		const mostHeaderBytes = 100
		e.established = e.established || value.Get("bytes_toclient").Int() > mostHeaderBytes*max(1, value.Get("pkts_toclient").Int())
	case "app_proto":
		e.established = e.established || value.Str != ""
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
		e.Severity = severityOf(value.Int())
	case "source":
		e.Attacker = e.address("alert.source.ip", value.Get("ip"))
	case "target":
		e.Target = e.address("alert.target.ip", value.Get("ip"))
	}
	return e.err == nil
}
