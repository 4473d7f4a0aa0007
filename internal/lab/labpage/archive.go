package labpage

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/shop/shop/internal/english"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/lab"
	"github.com/shop/shop/internal/lab/labdb"
	"github.com/shop/shop/internal/lab/scratch"
)

// keptRaces bounds the table, since anybody may start a race. The largest takes about 40 KB.
const keptRaces = 1000

// An archive keeps the latest races in the demo shop's database.
type archive struct {
	queries *labdb.Queries
	keep    int32
}

type storedRace struct {
	Settings string         `json:"settings"` // as in the page's URL
	Server   scratch.Server `json:"server"`
	Ending   ending         `json:"ending"`
	Results  []lab.Result   `json:"results"`
}

func (a archive) save(ctx context.Context, r race) error {
	if len(r.results) == 0 { // a race that is stopped at once must not push out one that ran
		if err := a.queries.RaceForgetEmpty(ctx); err != nil {
			return err
		}
	}
	report, err := json.Marshal(storedRace{valuesOf(r.plan).Encode(), r.server, r.ending, r.results}, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	if err := a.queries.RaceInsert(ctx, labdb.RaceInsertParams{ID: r.id, HasResults: len(r.results) > 0, Report: report}); err != nil {
		return err
	}
	newestToGo, err := a.queries.RaceBeyond(ctx, a.keep)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	} else if err != nil {
		return err
	}
	return a.queries.RaceForgetUpTo(ctx, newestToGo)
}

func (a archive) load(ctx context.Context, id string) (race, error) {
	report, err := a.queries.RaceGet(ctx, id)
	if errors.Is(err, sql.ErrNoRows) {
		return race{}, fault.New(fault.NotFound, "there is no such race; the lab keeps the latest %s", english.Number(int(a.keep)))
	} else if err != nil {
		return race{}, err
	}
	var stored storedRace
	if err := json.Unmarshal(report, &stored); err != nil {
		return race{}, err
	}
	values, err := url.ParseQuery(stored.Settings)
	if err != nil {
		return race{}, err
	}
	scenario, err := lab.FindScenario(values.Get("scenario"))
	if err != nil {
		return race{}, err
	}
	r := race{id: id, server: stored.Server, ending: stored.Ending, results: stored.Results}
	if r.plan, err = planOf(scenario, values); err != nil {
		return race{}, err
	}
	for i, result := range r.results {
		at := slices.IndexFunc(r.plan.Contenders, func(c lab.Contender) bool { return c.Name == result.Strategy && c.Batched == result.Batched })
		if at < 0 {
			return race{}, fault.New(fault.NotFound, "this race had %s, which the lab no longer has", result.Strategy)
		}
		r.results[i].Contender = r.plan.Contenders[at]
	}
	return r, nil
}
