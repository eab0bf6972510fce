package host

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
)

// The last byte of a result says which it is.
const (
	succeeded = iota + 1
	failed
)

func encodeResult(result any) (encoded []byte, err error) {
	if binary, ok := result.(encoding.BinaryMarshaler); ok {
		encoded, err = binary.MarshalBinary()
	} else {
		encoded, err = json.Marshal(result)
	}
	return append(encoded, succeeded), err
}

// decodeResult returns the worker's error, if that is the result.
func decodeResult(encoded []byte, into any) (err error) {
	last := len(encoded) - 1
	binary, isBinary := into.(encoding.BinaryUnmarshaler)
	switch {
	case last < 0 || encoded[last] != succeeded && encoded[last] != failed:
		err = errors.New("it is of an unknown kind")
	case encoded[last] == failed:
		failure := new(shardFailure)
		if err = json.Unmarshal(encoded[:last], failure); err == nil {
			return failure
		}
	case isBinary:
		err = binary.UnmarshalBinary(encoded[:last])
	default:
		err = json.Unmarshal(encoded[:last], into)
	}
	if err != nil {
		return fmt.Errorf("a worker's result cannot be read: %w", err)
	}
	return nil
}

// shardFailure is an error in transit. It keeps the text, and the types that this package documents.
type shardFailure struct {
	Message  string
	Findings []sourcedDiagnostic
	Memory   *MemoryError
	Options  bool
}

type sourcedDiagnostic struct {
	Diagnostic
	Text string
}

func encodeFailure(err error) []byte {
	f := shardFailure{Message: err.Error(), Options: errors.As(err, new(*OptionError))}
	f.Memory, _ = errors.AsType[*MemoryError](err)
	findings, _ := errors.AsType[Diagnostics](err)
	for _, d := range findings {
		f.Findings = append(f.Findings, sourcedDiagnostic{d, d.Source})
	}
	encoded, _ := json.Marshal(f) // it holds only text and whole numbers
	return append(encoded, failed)
}

func (f *shardFailure) Error() string { return f.Message }

func (f *shardFailure) Unwrap() error {
	switch {
	case f.Findings != nil:
		var findings Diagnostics
		for _, d := range f.Findings {
			d.Source = d.Text
			findings = append(findings, d.Diagnostic)
		}
		return findings
	case f.Memory != nil:
		return f.Memory
	case f.Options:
		return &OptionError{errors.New(f.Message)}
	default:
		return nil
	}
}
