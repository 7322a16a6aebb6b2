package store

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
)

// A file of summaries is nothing but frames: the mark, the payload's length, the
// payload's checksum, a checksum of those three, and the payload. After damage, a
// reader finds the next frame by its mark, so no intact run is lost.
const (
	mark        = "\xb7rk1" // ends with the version of the format
	frameHeader = 16
	maxFrame    = 4 << 20
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(data []byte) uint32 { return crc32.Checksum(data, castagnoli) }

func (r *record) frame() []byte {
	c := &codec{buf: make([]byte, frameHeader, 1024)}
	c.record(r)
	return seal(c.buf)
}

// seal fills in the header of a frame.
func seal(frame []byte) []byte {
	copy(frame, mark)
	binary.LittleEndian.PutUint32(frame[4:], uint32(len(frame)-frameHeader))
	binary.LittleEndian.PutUint32(frame[8:], checksum(frame[frameHeader:]))
	binary.LittleEndian.PutUint32(frame[12:], checksum(frame[:12]))
	return frame
}

// frameLength is the length of the frame that data begins, or zero if it begins none.
func frameLength(data []byte) int {
	if len(data) < frameHeader || string(data[:4]) != mark || binary.LittleEndian.Uint32(data[12:]) != checksum(data[:12]) {
		return 0
	}
	if n := binary.LittleEndian.Uint32(data[4:]); n <= maxFrame-frameHeader {
		return frameHeader + int(n)
	}
	return 0
}

func intact(frame []byte) bool {
	n := frameLength(frame)
	return n > 0 && n == len(frame) && binary.LittleEndian.Uint32(frame[8:]) == checksum(frame[frameHeader:])
}

// scanFrames calls found for each intact frame among the first size bytes of r.
func scanFrames(r io.ReaderAt, size int, found func(offset int, frame []byte)) {
	// Twice the largest frame, so that looking ahead seldom moves the buffer.
	in := bufio.NewReaderSize(io.NewSectionReader(r, 0, int64(size)), min(size, 2*maxFrame))
	for offset := 0; ; {
		header, _ := in.Peek(frameHeader)
		if len(header) < frameHeader {
			return
		}
		frame, _ := in.Peek(frameLength(header))
		step := len(frame)
		if intact(frame) {
			found(offset, frame)
		} else {
			ahead, _ := in.Peek(in.Buffered())
			if step = 1 + bytes.IndexByte(ahead[1:], mark[0]); step == 0 {
				step = len(ahead)
			}
		}
		_, _ = in.Discard(step) // these bytes are buffered
		offset += step
	}
}
