// Package fading finds the best of many scores that only ever fall. Just the
// leader's score need then be brought up to date.
package fading

import "container/heap"

// Queue holds the last known score of each item.
type Queue []entry

type entry struct {
	item  int
	score float64
}

// New queues items 0, 1 and so on, with at most the given scores. There is at least one.
func New(scores []float64) Queue {
	q := make(Queue, len(scores))
	for i, score := range scores {
		q[i] = entry{i, score}
	}
	heap.Init(ordered(q))
	return q
}

// Best is the item whose score is now the highest, and among equals the first.
func (q Queue) Best(score func(item int) float64) int {
	for {
		now := score(q[0].item)
		if !(now < q[0].score) {
			return q[0].item
		}
		q[0].score = now
		heap.Fix(ordered(q), 0)
	}
}

// Top is the highest of the last known scores.
func (q Queue) Top() float64 { return q[0].score }

// ordered is a heap that keeps its size.
type ordered Queue

func (q ordered) Len() int      { return len(q) }
func (q ordered) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q ordered) Less(i, j int) bool {
	return q[i].score > q[j].score || q[i].score == q[j].score && q[i].item < q[j].item
}
func (ordered) Push(any) {}
func (ordered) Pop() any { return nil }
