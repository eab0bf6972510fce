package custom

import (
	"encoding/json"
	"strings"
)

// Scalar is a JSON string, number or Boolean as text.
type Scalar string

// UnmarshalJSON keeps the spelling of a number, which a float64 could round.
func (s *Scalar) UnmarshalJSON(data []byte) error {
	if strings.ContainsRune(`"[{n`, rune(data[0])) {
		return json.Unmarshal(data, (*string)(s))
	}
	*s = Scalar(data)
	return nil
}
