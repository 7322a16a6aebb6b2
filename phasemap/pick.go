package phasemap

import "container/heap"

// pick takes spots in turn by doubt times room, and after each cuts the room of
// the others to their squared distance from it. Scores only fall, so just the
// leader's need be brought up to date.
func pick(spots []spot, doubt, room []float64, n int) (picked []int) {
	queue := make(candidates, 0, len(spots))
	for i := range spots {
		if score := doubt[i] * room[i]; score > 0 {
			queue = append(queue, candidate{spot: i, score: score})
		}
	}
	heap.Init(&queue)
	for len(picked) < n && len(queue) > 0 && queue[0].score > 0 {
		c := &queue[0]
		if c.seen == len(picked) {
			picked = append(picked, c.spot)
		}
		for ; c.seen < len(picked); c.seen++ {
			room[c.spot] = min(room[c.spot], spots[c.spot].squaredDistance(spots[picked[c.seen]]))
		}
		c.score = doubt[c.spot] * room[c.spot]
		heap.Fix(&queue, 0)
	}
	return picked
}

type candidate struct {
	spot  int
	seen  int // picks that its score allows for
	score float64
}

// candidates are a heap with the highest score on top, and among equals the first spot.
type candidates []candidate

func (q candidates) Len() int      { return len(q) }
func (q candidates) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q candidates) Less(i, j int) bool {
	return q[i].score > q[j].score || q[i].score == q[j].score && q[i].spot < q[j].spot
}

// The heap keeps its size.
func (candidates) Push(any) {}
func (candidates) Pop() any { return nil }
