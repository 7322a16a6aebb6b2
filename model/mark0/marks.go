package mark0

import "math/bits"

// rowGroups is the number of groups whose marks fit in one word for each lane.
const rowGroups = 32

// marks holds a bit for each firm of a chunk. Portable vectors cannot turn a mask
// into an integer, but each lane can collect its own bits.
type marks [chunkGroups / rowGroups][groupSize]uint32

// markScan is room for the words that still have a mark to give.
type markScan [chunkGroups / rowGroups * groupSize]markWord

type markWord struct {
	bits  uint32
	first int32 // the firm of bit 0
}

// appendFirms lists the marked firms of a chunk. The marks are
// random, so a loop for each word would mispredict at every one. Instead each
// round takes one mark from all the words that have any.
func (s *markScan) appendFirms(firms []int32, m *marks, c chunk) []int32 {
	left := 0
	for row := 0; row*rowGroups < c.end-c.first; row++ {
		if m[row] == [groupSize]uint32{} {
			continue
		}
		for lane, word := range &m[row] {
			left = s.keep(left, markWord{word, int32((c.first+row*rowGroups)*groupSize + lane)})
		}
	}
	for left > 0 {
		round := s[:left]
		left = 0
		for _, w := range round {
			firms = append(firms, w.first+int32(bits.TrailingZeros32(w.bits))*groupSize)
			left = s.keep(left, markWord{w.bits & (w.bits - 1), w.first})
		}
	}
	return firms
}

// keep adds w to the first n words if it has a mark, without a branch.
func (s *markScan) keep(n int, w markWord) int {
	s[n] = w
	return n + int((uint64(w.bits)+(1<<32-1))>>32)
}
