package alerts

import (
	"math"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// readFalco gives no addresses, since none of Falco's fields says which side attacks.
func (e *event) readFalco(object gjson.Result) {
	e.Format, e.Time = "falco", e.time(object.Get("time"))
	e.Signature, e.Category, e.Host = text(object.Get("rule")), list(object.Get("tags")), text(object.Get("hostname"))
	severities := map[string]int{"emergency": 4, "alert": 4, "critical": 4, "error": 3, "warning": 2}
	e.Severity = max(1, severities[strings.ToLower(object.Get("priority").Str)])
}

// connectedGroups are Wazuh's groups for services that log a client only after a TCP handshake. A firewall, a
// sensor or a UDP service logs whatever source a packet claims.
var connectedGroups = []string{
	"sshd", "dropbear", "pam", "telnetd", "web", "apache", "nginx", "squid", "postfix", "sendmail", "exim", "dovecot", "courier",
	"imapd", "ftpd", "proftpd", "pure-ftpd", "vsftpd", "smbd", "mysql_log", "postgresql_log", "wordpress", "roundcube", "windows_security",
}

func (e *event) readWazuh(object, rule gjson.Result) {
	const highestLevel = 16
	data := object.Get("data")
	if data.Get("event_type").Str == "alert" && data.Get("alert").IsObject() {
		e.readEVE(data)
	} else {
		e.SrcIP, e.SrcPort = logged(data, "srcip", "src_ip", "win.eventdata.ipAddress"), loggedPort(data, "srcport", "src_port", "win.eventdata.ipPort")
		e.DestIP, e.DestPort = logged(data, "dstip", "dest_ip"), loggedPort(data, "dstport", "dest_port")
		e.client, e.Forgeable = e.SrcIP, e.SrcIP.IsValid() && !slices.ContainsFunc(rule.Get("groups").Array(), func(group gjson.Result) bool {
			return slices.Contains(connectedGroups, group.Str)
		})
	}
	e.Format, e.Time, e.Host, e.reporter = "wazuh", e.time(object.Get("timestamp")), text(object.Get("agent.name")), logged(object, "agent.ip")
	e.ID, e.Signature, e.Category = e.number("rule.id", rule.Get("id"), math.MaxUint32), text(rule.Get("description")), list(rule.Get("groups"))
	e.Severity = min(4, 1+e.number("rule.level", rule.Get("level"), highestLevel)/4)
}

// logged returns the first of some fields that is an address. Decoders also put names and dashes there.
func logged(data gjson.Result, paths ...string) netip.Addr {
	for _, path := range paths {
		if address, err := netip.ParseAddr(data.Get(path).Str); err == nil {
			return Canonical(address)
		}
	}
	return netip.Addr{}
}

func loggedPort(data gjson.Result, paths ...string) int {
	for _, path := range paths {
		if port, err := strconv.ParseUint(data.Get(path).String(), 10, 16); err == nil {
			return int(port)
		}
	}
	return 0
}
