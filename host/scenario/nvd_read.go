package scenario

import (
	"bufio"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/riposte-irs/riposte/host/internal/text"
)

// maxCVEBytes is the size of the largest record of an NVD file. A file may be of any size.
const maxCVEBytes = 64 << 20

// cve is what is needed of a record of NVD's CVE JSON 2.0.
type cve struct {
	ID, VulnStatus, Published, LastModified string
	Metrics                                 struct{ CvssMetricV2, CvssMetricV30, CvssMetricV31, CvssMetricV40 []cvssMetric }
	Configurations                          []struct {
		Negate bool
		Nodes  []struct {
			Negate   bool
			CpeMatch []cpeMatch
		}
	}
}

// cvssMetric is one source's score. CVSS 4 has no subscores.
type cvssMetric struct {
	Type                             string
	CvssData                         struct{ BaseScore *float64 }
	ImpactScore, ExploitabilityScore *float64
}

// nvdReader streams the pages of one file.
type nvdReader struct {
	*json.Decoder
	input *io.LimitedReader
	use   func(*cve)
	total int // the most results that a page has announced
}

// readNVD passes each CVE of a feed, or of one or more pages of the API, to use. It returns how many the
// whole query is said to have.
func readNVD(ctx context.Context, file io.Reader, use func(*cve)) (total int, err error) {
	buffered := bufio.NewReaderSize(file, 64<<10)
	file = buffered
	switch magic, _ := buffered.Peek(2); string(magic) {
	case "\x1f\x8b":
		if file, err = gzip.NewReader(buffered); err != nil {
			return 0, err
		}
	case "PK":
		return 0, errors.New("it is a zip archive; unpack it, or take the .json.gz")
	}
	decoded := bufio.NewReader(text.Decode(file))
	if start, err := decoded.Peek(8); err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return 0, err
	} else if text.Wide(string(start)) {
		return 0, text.ErrWide
	}
	r := &nvdReader{input: &io.LimitedReader{R: decoded, N: maxCVEBytes}, use: use}
	r.Decoder = json.NewDecoder(r.input)
	for err = r.page(ctx); err == nil && r.More(); {
		err = r.page(ctx)
	}
	if err == nil {
		// Reading to the end checks the sum of a compressed file.
		if _, err = r.Token(); errors.Is(err, io.EOF) {
			return r.total, nil
		}
	}
	switch {
	case ctx.Err() != nil:
		return 0, context.Cause(ctx)
	case r.input.N == 0:
		err = fmt.Errorf("a record is larger than %d MiB", maxCVEBytes>>20)
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		err = errors.New("the file ends too soon; download it again")
	}
	return 0, fmt.Errorf("near byte %d: %w", r.InputOffset(), err)
}

var errNotNVD = errors.New(`expected NVD's CVE JSON 2.0, an object with a list of "vulnerabilities"`)

func (r *nvdReader) expect(delimiter json.Delim) error {
	token, err := r.Token()
	if _, malformed := errors.AsType[*json.SyntaxError](err); malformed {
		return fmt.Errorf("%w: %w", errNotNVD, err)
	} else if err == nil && token != delimiter {
		return errNotNVD
	}
	return err
}

func (r *nvdReader) page(ctx context.Context) error {
	listed, err := false, r.expect('{')
	for err == nil && r.More() {
		var key json.Token
		var total float64
		if key, err = r.Token(); err != nil {
			break
		}
		switch key {
		case "vulnerabilities":
			listed, err = true, r.list(ctx)
		case "totalResults":
			if err = r.Decode(&total); errors.As(err, new(*json.UnmarshalTypeError)) {
				err = errors.New("totalResults is not a number")
			}
			r.total = max(r.total, int(total))
		case "CVE_Items", "CVE_data_type":
			err = errors.New("this is NVD's old format 1.1; take the feed in format 2.0")
		default:
			err = r.Decode(new(json.RawMessage))
		}
	}
	if err == nil {
		err = r.expect('}')
	}
	if err == nil && !listed {
		return errNotNVD
	}
	return err
}

func (r *nvdReader) list(ctx context.Context) error {
	if err := r.expect('['); err != nil {
		return err
	}
	for r.More() && ctx.Err() == nil {
		var item struct{ CVE cve }
		if err := r.Decode(&item); err != nil {
			if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
				err = fmt.Errorf("%s of %.40q cannot be a %s", wrong.Field, item.CVE.ID, wrong.Value)
			}
			return err
		}
		if item.CVE.ID == "" {
			return errors.New(`a vulnerability has no "cve" with an "id"`)
		}
		if day := item.CVE.Published; !isDate(day[:min(len(day), len(time.DateOnly))]) {
			return fmt.Errorf("%.40q was published on %.40q, which is not a time like 2024-06-07T10:15:12", item.CVE.ID, item.CVE.Published)
		}
		r.use(&item.CVE)
		r.input.N = maxCVEBytes
	}
	return r.expect(']')
}
