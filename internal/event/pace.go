package event

import "time"

const (
	// A reader that has caught up looks less and less often.
	quickPoll = 10 * time.Millisecond
	slowPoll  = 200 * time.Millisecond

	// A rush is more than rushRate events a second. Readers then take one small page in each
	// rushWindow, and leave the processors to orders, but for no longer than maxYield.
	// That time starts again only once they have caught up, or each lull would renew it.
	rushRate   = 1000
	rushWindow = 200 * time.Millisecond
	rushPage   = 8
	maxYield   = time.Minute
)

// A pace decides when a reader reads next, and how much. It goes by how fast the feed grows, so it notices a rush on any node.
type pace struct {
	end  int64 // of the feed, when last seen
	poll time.Duration

	windowAt  time.Time
	windowEnd int64
	rush      bool      // in the last window
	rushAt    time.Time // when the reader began to yield; zero once it has caught up
}

func (p *pace) observe(now time.Time, end int64) {
	if p.poll = min(max(2*p.poll, quickPoll), slowPoll); end != p.end {
		p.end, p.poll = end, quickPoll
	}
	elapsed := now.Sub(p.windowAt)
	rush := float64(end-p.windowEnd) > rushRate*max(elapsed, rushWindow).Seconds()
	if elapsed < rushWindow && !rush {
		return
	}
	if p.rush = rush; rush && p.rushAt.IsZero() {
		p.rushAt = now
	}
	p.windowAt, p.windowEnd = now, end
}

func (p *pace) next(position int64) (pause time.Duration, limit int) {
	if !p.rush && position >= p.end {
		p.rushAt = time.Time{}
	}
	switch {
	case p.rush && p.windowAt.Sub(p.rushAt) < maxYield:
		return rushWindow, rushPage
	case position < p.end:
		return 0, readerPage
	default:
		return p.poll, readerPage
	}
}
