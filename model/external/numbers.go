package external

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// column is a named series.
type column struct {
	name   string
	values []float64
}

// seriesList is a JSON object of series that keeps their order.
type seriesList []column

func (s seriesList) MarshalJSONTo(enc *jsontext.Encoder) error {
	err := enc.WriteToken(jsontext.BeginObject)
	for _, c := range s {
		if err == nil {
			err = enc.WriteToken(jsontext.String(c.name))
		}
		if err == nil {
			err = json.MarshalEncode(enc, numbers(c.values))
		}
	}
	if err != nil {
		return err
	}
	return enc.WriteToken(jsontext.EndObject)
}

func (s *seriesList) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if token, err := dec.ReadToken(); err != nil || token.Kind() == 'n' {
		return err
	} else if token.Kind() != '{' {
		return fmt.Errorf("it must be an object, as in %s", `{"x": [1, 2]}`)
	}
	for dec.PeekKind() != '}' {
		token, err := dec.ReadToken()
		if err != nil {
			return err
		}
		if len(*s) == maxOutputs {
			return fmt.Errorf("it has more than %d outputs", maxOutputs)
		}
		name := token.String()
		var values numbers
		if err := json.UnmarshalDecode(dec, &values); err != nil {
			return err
		}
		*s = append(*s, column{name, values})
	}
	_, err := dec.ReadToken()
	return err
}

// numbers is a JSON list of numbers, with strings for those that are not finite.
// It may also be packed: one string, the base64 of little-endian doubles, which is
// several times quicker to write and to read.
type numbers []float64

func (n numbers) MarshalJSON() ([]byte, error) { return n.text(), nil }

func (n numbers) text() []byte {
	text := append(make([]byte, 0, 2+20*len(n)), '[')
	for i, x := range n {
		if i > 0 {
			text = append(text, ',')
		}
		text = appendNumber(text, x)
	}
	return append(text, ']')
}

func (n numbers) packed() ([]byte, error) {
	raw := appendDoubles(make([]byte, 0, 8*len(n)), n)
	text := append(make([]byte, 0, 2+base64.StdEncoding.EncodedLen(len(raw))), '"')
	return append(base64.StdEncoding.AppendEncode(text, raw), '"'), nil
}

func (n *numbers) unpack(text []byte) error {
	inner := text[1 : len(text)-1]
	if bytes.IndexByte(inner, '\\') >= 0 { // some libraries escape "/" or break lines
		inner, _ = jsontext.AppendUnquote(nil, text)
	}
	raw, err := base64.StdEncoding.AppendDecode(nil, inner)
	if err != nil || len(raw)%8 != 0 {
		return fmt.Errorf("%s is neither a list of numbers nor packed ones", excerpt(text))
	}
	*n = slices.Grow(*n, len(raw)/8)[:len(raw)/8]
	readDoubles(*n, raw)
	return nil
}

// UnmarshalJSON is given valid JSON, so it need only split at commas.
func (n *numbers) UnmarshalJSON(text []byte) error {
	if text[0] == '"' {
		return n.unpack(text)
	}
	if text[0] != '[' {
		return fmt.Errorf("%s is not a list of numbers", excerpt(text))
	}
	inner := bytes.TrimSpace(text[1 : len(text)-1])
	if len(inner) == 0 {
		return nil
	}
	*n = make(numbers, 0, bytes.Count(inner, []byte(","))+1)
	for item := range bytes.SplitSeq(inner, []byte(",")) {
		x, err := parseNumber(bytes.TrimSpace(item))
		if err != nil {
			return err
		}
		*n = append(*n, x)
	}
	return nil
}

func appendNumber(text []byte, x float64) []byte {
	switch {
	case math.IsNaN(x):
		return append(text, `"NaN"`...)
	case math.IsInf(x, 1):
		return append(text, `"Infinity"`...)
	case math.IsInf(x, -1):
		return append(text, `"-Infinity"`...)
	}
	return strconv.AppendFloat(text, x, 'g', -1, 64)
}

func parseNumber(text []byte) (float64, error) {
	switch string(text) {
	case `"NaN"`, "null":
		return math.NaN(), nil
	case `"Infinity"`:
		return math.Inf(1), nil
	case `"-Infinity"`:
		return math.Inf(-1), nil
	case "true":
		return 1, nil
	case "false":
		return 0, nil
	}
	x, err := strconv.ParseFloat(string(text), 64)
	if err != nil && !math.IsInf(x, 0) {
		return 0, fmt.Errorf("%s is not a number", excerpt(text))
	}
	return x, nil
}
