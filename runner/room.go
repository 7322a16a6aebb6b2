package runner

import (
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/brink/brink/internal/memory"
	"github.com/brink/brink/model"
)

// room is the memory for runs under way. Each takes at least one job's share, so it
// limits their number too.
type room struct {
	*semaphore.Weighted
	share, total int64
	crowded      func(fit int)
}

func newRoom(jobs int, crowded func(fit int)) *room {
	share := max(memory.ForRuns()/int64(jobs), 1)
	var once sync.Once
	return &room{semaphore.NewWeighted(share * int64(jobs)), share, share * int64(jobs), func(fit int) {
		if crowded != nil && fit < jobs {
			once.Do(func() { crowded(fit) })
		}
	}}
}

// needs is the bytes to set aside while a run is made.
func (r *room) needs(req model.Request) int64 {
	return min(max(8*int64(req.Steps)*int64(len(req.Outputs)), r.share), r.total)
}

// workingBytes is what it takes to describe a series, for each of its steps: mostly
// the padded Fourier transform.
const workingBytes = 80

// fit is how many of the requests may be made and reduced at a time.
func (r *room) fit(reqs []model.Request) int {
	most := r.share
	for _, req := range reqs {
		bytes := r.needs(req)
		if req.KeepSeries && len(req.Stop) == 0 {
			bytes = int64(req.Steps) * (8*int64(len(req.Outputs)) + workingBytes)
		}
		most = max(most, min(bytes, r.total))
	}
	fit := int(r.total / most)
	if fit < len(reqs) {
		r.crowded(fit)
	}
	return fit
}
