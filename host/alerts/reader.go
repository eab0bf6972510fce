package alerts

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"time"

	decoding "github.com/riposte-irs/riposte/host/internal/text"
)

// MaxEventBytes is the size of the largest event that is read. A larger one is skipped.
const MaxEventBytes = 16 << 20

var errTooLong = fmt.Errorf("the event is longer than %d MiB", MaxEventBytes>>20)

const gzipMagic = "\x1f\x8b"

// Options configures a Reader or a Parser.
type Options struct {
	// Name stands for the log in errors.
	Name string
	Home Home
	// Zone is that of logs whose times have none, and Now dates those without a year. They default to the machine's.
	Zone *time.Location
	Now  func() time.Time
	// OnSkip, if set, is told of each event that cannot be read. Reading goes on after it.
	OnSkip func(*LineError)
}

// LineError says why an event could not be read.
type LineError struct {
	Name string
	Line int
	Err  error
}

func (e *LineError) Error() string { return fmt.Sprintf("%s:%d: %v", e.Name, e.Line, e.Err) }

func (e *LineError) Unwrap() error { return e.Err }

// Reader reads the alerts of one log, in memory that does not grow with it.
type Reader struct {
	options   Options
	parser    *Parser
	input     *bufio.Reader
	line      int
	event     []byte
	events    int
	alerts    int
	skipped   int
	lostAlert *LineError // the first skipped event that looks like an alert
	first     *LineError
	err       error
}

// NewReader returns a reader for a log with one event to a line, or indented as jq writes it.
func NewReader(log io.Reader, options Options) *Reader {
	return &Reader{options: options, parser: NewParser(options), input: bufio.NewReaderSize(decoding.Decode(log), 256<<10)}
}

// All yields the alerts in order, once. Check Err afterwards.
func (r *Reader) All() iter.Seq[Alert] {
	return func(yield func(Alert) bool) {
		if r.line > 0 {
			r.err = errors.New("a log can be read only once; collect its alerts to use them again")
		}
		for r.err == nil {
			text, line, err := r.nextEvent()
			if line == 1 && bytes.HasPrefix(text, []byte(gzipMagic)) {
				r.err = &LineError{r.options.Name, line, errors.New("the log is compressed; unpack it, or pipe it in with zcat")}
				return
			}
			if err != nil {
				r.skip(&LineError{r.options.Name, line, err})
			}
			for _, event := range unlist(string(text)) {
				alert, isAlert, err := r.parser.parse(event)
				if err != nil {
					if r.skip(&LineError{r.options.Name, line, err}); r.lostAlert == nil && strings.Contains(event, `"alert"`) {
						r.lostAlert = &LineError{r.options.Name, line, fmt.Errorf("%w; no alert in the log can be read", err)}
					}
					continue
				}
				if r.events++; !isAlert {
					continue
				}
				if r.alerts++; !yield(alert) {
					return
				}
			}
		}
	}
}

// unlist returns the events in a text, which is usually one.
func unlist(text string) []string {
	if text == "" {
		return nil
	}
	var list []json.RawMessage
	if text[0] != '[' || json.Unmarshal([]byte(text), &list) != nil {
		return []string{text}
	}
	events := make([]string, len(list))
	for i, event := range list {
		events[i] = string(event)
	}
	return events
}

func (r *Reader) skip(err *LineError) {
	if r.skipped++; r.first == nil {
		r.first = err
	}
	if r.options.OnSkip != nil {
		r.options.OnSkip(err)
	}
}

// Skipped is the number of events so far that could not be read.
func (r *Reader) Skipped() int { return r.skipped }

// Err returns what stopped the reading early. A log in which no event, or none of its alerts, can be read is
// an error too, a *LineError, since it would otherwise pass for a quiet one.
func (r *Reader) Err() error {
	switch {
	case r.err != nil && !errors.Is(r.err, io.EOF):
		return r.err
	case r.events == 0 && r.first != nil:
		return &LineError{r.first.Name, r.first.Line, fmt.Errorf("%w; nothing in the log reads as an event of Suricata, Snort, Falco or Wazuh", r.first.Err)}
	case r.alerts == 0 && r.lostAlert != nil:
		return r.lostAlert
	default:
		return nil
	}
}

// nextEvent returns the text of the next event and its first line. The text is empty for a line that
// holds none.
func (r *Reader) nextEvent() (event []byte, line int, err error) {
	r.event = r.event[:0]
	fits := r.readLine()
	line = r.line
	// An indented event ends at the first brace that is indented as its opening one is.
	if string(trim(r.event)) == "{" {
		closing := string(r.event[:bytes.IndexByte(r.event, '{')]) + "}"
		for ended := false; !ended && fits && r.err == nil; {
			if next, _ := r.input.Peek(1); string(next) == "{" {
				break
			}
			from := len(r.event)
			fits = r.readLine()
			ended = bytes.HasPrefix(r.event[from:], []byte(closing))
		}
	}
	if !fits {
		return nil, line, errTooLong
	}
	// The brackets and commas of a list of events.
	if event = bytes.TrimSuffix(trim(r.event), []byte(",")); string(event) == "[" || string(event) == "]" {
		return nil, line, nil
	}
	return event, line, nil
}

// readLine appends a line to event, and reports whether all of it fitted.
func (r *Reader) readLine() bool {
	r.line++
	for fits := true; ; {
		piece, err := r.input.ReadSlice('\n')
		if fits = fits && len(r.event)+len(piece) <= MaxEventBytes; fits {
			r.event = append(r.event, piece...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			r.err = err
			return fits
		}
	}
}

// trim also drops the zeros that copytruncate leaves, and the byte order marks of joined files.
func trim(line []byte) []byte { return bytes.Trim(line, " \t\r\n\x00\x1a\uFEFF") }
