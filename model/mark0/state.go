package mark0

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
)

// A saved state is, in little-endian order: stateMagic, a stateHeader, the
// quantities of each firm, and the CRC-32 of all that.
const (
	stateMagic   = "brink mark0\n"
	stateVersion = 2
)

type stateHeader struct {
	Version, Firms uint32
	Aggregates     aggregates
}

var errDamagedState = errors.New("the saved mark0 state is damaged; make it again")

func (e *economy) stateSize() int {
	return len(stateMagic) + binary.Size(stateHeader{}) + e.firms*int(ofWeight)*4 + crc32.Size
}

func (e *economy) save() ([]byte, error) {
	state := append(make([]byte, 0, e.stateSize()), stateMagic...)
	state, err := binary.Append(state, binary.LittleEndian, stateHeader{stateVersion, uint32(e.firms), e.aggregates})
	if err != nil {
		return nil, err
	}
	for i := range e.firms {
		f := e.table.at(i)
		for q := range ofWeight {
			// Adding zero drops the sign of a zero, which can depend on the vector width.
			state = binary.LittleEndian.AppendUint32(state, math.Float32bits(f.get(q)+0))
		}
	}
	return binary.LittleEndian.AppendUint32(state, crc32.ChecksumIEEE(state)), nil
}

func (e *economy) restore(state []byte) error {
	body, ok := bytes.CutPrefix(state, []byte(stateMagic))
	if !ok {
		return errors.New("the starting state was not saved by mark0; give one that was")
	}
	var header stateHeader
	n, err := binary.Decode(body, binary.LittleEndian, &header)
	switch end := len(state) - crc32.Size; {
	case err != nil:
		return errDamagedState
	case header.Version != stateVersion:
		return fmt.Errorf("the saved mark0 state has format %d, and this brink reads format %d; make it again", header.Version, stateVersion)
	case binary.LittleEndian.Uint32(state[end:]) != crc32.ChecksumIEEE(state[:end]):
		return errDamagedState
	case int(header.Firms) != e.firms:
		return fmt.Errorf("the saved mark0 state has %d firms, not %d; set firms to %[1]d", header.Firms, e.firms)
	case len(state) != e.stateSize():
		return errDamagedState
	}
	e.aggregates, body = header.Aggregates, body[n:]
	for i := range e.firms {
		f := e.table.at(i)
		for q := range ofWeight {
			f.set(q, math.Float32frombits(binary.LittleEndian.Uint32(body)))
			body = body[4:]
		}
	}
	return nil
}
