package alerts

import (
	"math"
	"net/netip"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// readSnort reads the alert_json of Snort 3, with whichever fields it was set to write.
func (p *Parser) readSnort(e *event, object gjson.Result) {
	e.Format, e.Signature, e.Proto = "snort-json", text(object.Get("msg")), text(object.Get("proto"))
	if class := text(object.Get("class")); class != "none" {
		e.Category = class
	}
	id := object.Get("sid")
	if parts := strings.Split(object.Get("rule").Str, ":"); len(parts) == 3 {
		id = gjson.Result{Type: gjson.String, Str: parts[1]}
	}
	e.ID, e.Severity = e.number("sid", id, math.MaxUint32), severityOf(object.Get("priority").Int())
	if seconds, stamp := object.Get("seconds"), object.Get("timestamp"); seconds.Exists() {
		e.Time = time.Unix(int64(e.number("seconds", seconds, math.MaxUint32)), 0).UTC()
		if local, ok := p.localTime(stamp.Str); ok {
			e.Time = e.Time.Add(time.Duration(local.Nanosecond()))
		}
	} else if local, ok := p.localTime(stamp.Str); ok {
		e.Time = local
	} else if stamp.Exists() {
		e.refuse("timestamp", stamp, "a time like 05/30-20:07:13.208777")
	}
	e.SrcIP, e.SrcPort = e.snortEnd(object, "src")
	e.DestIP, e.DestPort = e.snortEnd(object, "dst")
	e.Target = e.address("target", object.Get("target"))
	e.client = map[string]netip.Addr{"C2S": e.SrcIP, "S2C": e.DestIP}[object.Get("dir").Str]
	service := object.Get("service").Str
	e.Forgeable = e.SrcIP.IsValid() && (e.Proto != "TCP" || service == "" || service == "unknown")
}

func (e *event) snortEnd(object gjson.Result, side string) (netip.Addr, int) {
	both := object.Get(side + "_ap")
	if !both.Exists() {
		return e.address(side+"_addr", object.Get(side+"_addr")), e.number(side+"_port", object.Get(side+"_port"), math.MaxUint16)
	}
	address, port, ok := endpoint(both.Str, true)
	if !ok {
		e.refuse(side+"_ap", both, "an address and a port")
	}
	return address, port
}
