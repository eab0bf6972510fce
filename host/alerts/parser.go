package alerts

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	decoding "github.com/riposte-irs/riposte/host/internal/text"
)

// maxContainers bounds the nesting of an event, since gjson's validator recurses without a limit.
const maxContainers = 100_000

// Parser reads single events, each in any of the formats. It is safe for concurrent use.
type Parser struct {
	home Home
	zone *time.Location
	now  func() time.Time
}

// NewParser uses the Home, Zone and Now of the options.
func NewParser(options Options) *Parser {
	p := &Parser{options.Home, options.Zone, options.Now}
	if p.zone == nil {
		p.zone = time.Local
	}
	if p.now == nil {
		p.now = time.Now
	}
	return p
}

// Parse reads one line. isAlert is false for a blank one, and for an event of another kind.
func (p *Parser) Parse(line []byte) (alert Alert, isAlert bool, err error) {
	if len(line) > MaxEventBytes {
		return alert, false, errTooLong
	}
	if line = trim(line); len(line) == 0 {
		return alert, false, nil
	}
	return p.parse(string(line))
}

func (p *Parser) parse(text string) (alert Alert, isAlert bool, err error) {
	if decoding.Wide(text) {
		return alert, false, decoding.ErrWide
	}
	if text[0] != '{' {
		if _, rest, _ := strings.Cut(text, "\r"); strings.Count(rest, marker) > 1 {
			return alert, false, decoding.ErrCarriageReturn
		}
		alert, err = p.parseFast(text)
		return alert, err == nil, err
	}
	if len(text) > maxContainers && strings.Count(text, "[")+strings.Count(text, "{") > maxContainers {
		return alert, false, fmt.Errorf("the event holds more than %d lists and objects", maxContainers)
	}
	if !gjson.Valid(text) {
		if strings.Contains(text, "}\r{") {
			return alert, false, decoding.ErrCarriageReturn
		}
		return alert, false, errors.New("broken or incomplete JSON")
	}
	e := event{zone: p.zone}
	object := gjson.Parse(text)
	if kind := object.Get("event_type"); kind.Type != gjson.String {
		p.readOther(&e, object)
	} else if kind.Str == "alert" {
		e.readEVE(object)
	} else {
		return alert, false, nil
	}
	e.assignSides(p.home, e.client)
	if !e.Target.IsValid() && e.reporter != e.Attacker {
		e.Target = e.reporter
	}
	return e.Alert, e.err == nil, e.err
}

func (p *Parser) readOther(e *event, object gjson.Result) {
	switch rule := object.Get("rule"); {
	case rule.IsObject():
		e.readWazuh(object, rule)
	case rule.Type == gjson.String && object.Get("priority").Type == gjson.String:
		e.readFalco(object)
	case strings.Count(rule.Str, ":") == 2 || object.Get("sid").Exists():
		p.readSnort(e, object)
	default:
		e.err = errors.New("neither Suricata's event_type, nor the rule of Snort, Falco or Wazuh")
	}
}
