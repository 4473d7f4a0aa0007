// Package labpage is the lab in a browser, at /lab of a demo shop.
package labpage

import (
	"cmp"
	"context"
	"errors"
	"html/template"
	"net/http"
	"sync"

	"github.com/gin-gonic/gin"

	"github.com/shop/shop/internal/english"
	"github.com/shop/shop/internal/lab"
	"github.com/shop/shop/internal/lab/interleave"
	"github.com/shop/shop/internal/lab/labdb"
	"github.com/shop/shop/internal/lab/recipe"
	"github.com/shop/shop/internal/page"
	"github.com/shop/shop/internal/store"
)

var pages = sync.OnceValue(func() *page.Set {
	return page.Parse("lab", template.FuncMap{
		"number": english.Number[int64],
		"tone":   tone,
		"checkTone": func(v recipe.Verdict) string {
			return map[recipe.Verdict]string{recipe.Safe: "good", recipe.Broken: "bad", recipe.Incomplete: "warn"}[v]
		},
		"caller": interleave.Name,
		"steps":  func(headings []string, steps []interleave.Step) stepsView { return stepsView{headings, steps} },
		"next":   func(i int) int { return i + 1 },
	})
})

type handlers struct {
	*runner
	timelines searches[*lab.Strategy, timelineView]
	reports   searches[recipeAt, recipe.Report]
}

// Mount adds the lab's pages. Each race and each search gets a scratch database on the server
// of dsn, and races are kept in db. stop ends what is running, and waits until its database is dropped.
func Mount(ctx context.Context, router gin.IRouter, dsn string, db *store.DB) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	h := &handlers{runner: &runner{ctx: ctx, dsn: dsn, archive: archive{labdb.New(db.Conn()), keptRaces}, turn: make(chan struct{}, 1)}}
	group := router.Group("/lab", page.Protect(page.MaxForm, refuse))
	group.GET("", withScenario(h.showForm))
	group.POST("", withScenario(h.startRace))
	group.GET("/races/:id", h.withRace(h.showRace))
	group.GET("/races/:id/board", h.withRace(showBoard))
	group.GET("/races/:id/download", h.withRace(download))
	group.POST("/races/:id/stop", h.withRace(h.stopRace))
	group.GET("/explain", withScenario(h.showTimeline))
	group.GET("/recipes", showRecipes)
	group.GET("/recipes/:name", h.showRecipe)
	return func() {
		cancel()
		h.drain()
	}
}

func withScenario(handle func(*gin.Context, *lab.Scenario)) gin.HandlerFunc {
	return func(c *gin.Context) {
		scenario, err := lab.FindScenario(cmp.Or(c.Query("scenario"), lab.Scenarios[0].Name))
		if err != nil {
			refuse(c, err)
			return
		}
		handle(c, scenario)
	}
}

func explain(c *gin.Context, err error) page.Problem {
	if errors.Is(err, errOccupied) {
		return page.Problem{Status: http.StatusConflict, Message: "The lab runs one race or search at a time, and one is running. Try again when it has ended."}
	}
	return page.Explain(c, err)
}

func refuse(c *gin.Context, err error) {
	problem := explain(c, err)
	pages().Render(c, problem.Status, "problem", problem)
}

// tone is the colour of a verdict's badge.
func tone(v lab.Verdict) string {
	switch {
	case v.Broken():
		return "bad"
	case v == lab.Safe:
		return "good"
	default:
		return "warn"
	}
}
