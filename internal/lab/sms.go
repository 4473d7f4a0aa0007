package lab

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/english"
	"github.com/shop/shop/internal/lab/flawed"
	"github.com/shop/shop/internal/lab/labdb"
	"github.com/shop/shop/internal/sms"
)

// phonesPerContender gives each contender its own block of 555 numbers, which no subscriber has.
const phonesPerContender = 1000

var sendSMS = Scenario{
	Name: "sms", Title: "Too many texts", Question: "A phone may get one code a minute. Who pays for more?",
	Words:    Words{Stock: "allowed", Sold: "sent", Remaining: "unsent", Oversold: "over-sent", Rate: "calls/s", Caller: "caller", Targets: "Phones", Call: "send"},
	Meanings: []Meaning{{"over-sent", "Codes within a minute of the one before."}, {"unsent", "Phones that got no code."}},
	Ignores:  []string{"stock", "quantity"},

	endpoint: sms.Endpoint, pool: sms.Pool, slots: sms.PoolSize,
	reads: []string{"SMSCodeGetLatest"},
	describe: func(settings Settings) string {
		return english.Count(settings.Buyers, "call") + " for a sign-in code to " + english.Count(settings.SKUs, "phone")
	},
	setUp:     newPhones,
	encounter: encounter{premise: "One phone may get one code a minute, and two calls ask for it.", call: workload.call, alike: true},

	Strategies: []*Strategy{
		{
			Name: "unique-index",
			How:  "Insert a row that only one can have, and delete it with the commit.",
			Why:  "The index refuses B's row until A deletes its own and commits, and then B finds A's code.",
		}, {
			Name: "cas",
			How:  "Read the latest code's number, and insert the next; phone and number are unique.",
			Why:  "Both pick the same number and the index takes only one, so the loser looks again and finds the winner's code.",
		}, {
			Name: "for-update",
			How:  "Lock the phone's row for the day, making it if need be, before reading.",
			Why:  "B cannot have the phone's row until A has committed, and then it finds A's code.",
		}, {
			Name: "none", recipe: flawed.SMSNone, blame: blame{query: "SMSCodeInsert", what: "a second code within the minute"},
			How: "Check that no code is recent, then add one.",
			Why: "Both check before either has written, and no index stands between the check and the insert.",
		},
	},
}

// phones are numbers that have had no code.
type phones struct {
	queries *labdb.Queries
	seed    uint64
	numbers []string
}

func newPhones(ctx context.Context, l *Lab, c Contender, settings Settings) (workload, error) {
	p := phones{queries: l.queries, seed: settings.Seed}
	block := slices.Index(c.Scenario.Strategies, c.Strategy)
	first := int(l.rounds.Add(1)) // a search's last run may have left its phone locked
	for i := range settings.SKUs {
		p.numbers = append(p.numbers, fmt.Sprintf("+1202555%04d", block*phonesPerContender+(first+i)%phonesPerContender))
	}
	return p, l.queries.CodesForget(ctx, p.numbers)
}

func (p phones) call(index int) call {
	phone := draw(p.seed, index, len(p.numbers))
	return call{subject: subject{phone, "ask for a code"}, path: api.Prefix + "/sms/codes", body: fmt.Sprintf(`{"phone":%q}`, p.numbers[phone])}
}

// count allows each phone one code, and one more for each cool-down that it has sat out.
func (p phones) count(ctx context.Context, replies tally) (Count, error) {
	rows, err := p.queries.CountCodes(ctx, p.numbers)
	sent := map[string][]time.Time{}
	for _, row := range rows {
		sent[row.Phone] = append(sent[row.Phone], row.CreatedAt)
	}
	var count Count
	for i, number := range p.numbers {
		times, told := sent[number], replies[subject{i, "ask for a code"}]
		for j := 1; j < len(times); j++ {
			if times[j].Sub(times[j-1]) < sms.CoolDown {
				count.Oversold++
			}
		}
		if len(times) == 0 {
			count.Remaining++
			count.RefusedInStock += told.refused
		}
		count.Sold += int64(len(times))
		count.Mismatched += told.mismatch(int64(len(times)))
	}
	count.Stock = count.Sold - count.Oversold + count.Remaining
	return count, err
}
