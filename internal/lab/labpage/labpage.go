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

	"github.com/shop/shop/internal/lab"
	"github.com/shop/shop/internal/lab/interleave"
	"github.com/shop/shop/internal/lab/recipe"
	"github.com/shop/shop/internal/lab/scratch"
	"github.com/shop/shop/internal/page"
)

var pages = sync.OnceValue(func() *page.Set {
	return page.Parse("lab", template.FuncMap{
		"number": lab.Number[int64],
		"tone":   tone,
		"checkTone": func(v recipe.Verdict) string {
			return map[recipe.Verdict]string{recipe.Safe: "good", recipe.Broken: "bad", recipe.Incomplete: "warn"}[v]
		},
		"caller": interleave.Name,
		"steps":  func(headings []string, steps []interleave.Step) stepsView { return stepsView{headings, steps} },
		"next":   func(i int) int { return i + 1 },
	})
})

type stepsView struct {
	Headings []string
	Steps    []interleave.Step
}

type handlers struct{ *runner }

// Mount adds the lab's pages. Each race and each timeline gets a scratch
// database on the server of dsn. stop ends them, and waits until it is dropped.
func Mount(ctx context.Context, router gin.IRouter, dsn string) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	h := handlers{newRunner(ctx, dsn)}
	group := router.Group("/lab", page.Protect(page.MaxForm, refuse))
	group.GET("", withScenario(h.show))
	group.POST("", withScenario(h.start))
	group.GET("/board", withScenario(h.showBoard))
	group.POST("/stop", withScenario(h.stop))
	group.GET("/explain", withScenario(h.showTimeline))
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
		return page.Problem{Status: http.StatusConflict, Message: "The lab runs one race at a time, and one is running. Try again when it has ended."}
	}
	return page.Explain(c, err)
}

func refuse(c *gin.Context, err error) {
	problem := explain(c, err)
	pages().Render(c, problem.Status, "problem", problem)
}

type raceView struct {
	Scenarios []*lab.Scenario
	Scenario  *lab.Scenario
	Form      form
	Board     board
}

func (h handlers) render(c *gin.Context, status int, s *lab.Scenario, f form) {
	pages().Render(c, status, "race", raceView{lab.Scenarios, s, f, newBoard(s, h.latest(s))})
}

func (h handlers) show(c *gin.Context, s *lab.Scenario) {
	plan := h.latest(s).plan
	if plan.Scenario == nil {
		plan = defaultPlan(s)
	}
	h.render(c, http.StatusOK, s, newForm(s, valuesOf(plan), page.Problem{}))
}

func (h handlers) showBoard(c *gin.Context, s *lab.Scenario) {
	pages().RenderPart(c, http.StatusOK, "race", "board", newBoard(s, h.latest(s)))
}

func (h handlers) start(c *gin.Context, s *lab.Scenario) {
	plan, err := planOf(s, c.Request.PostForm)
	if err == nil {
		err = h.race(plan)
	}
	if err != nil {
		problem := explain(c, err)
		h.render(c, problem.Status, s, newForm(s, c.Request.PostForm, problem))
		return
	}
	page.Redirect(c, "/lab?scenario="+s.Name+"#results")
}

func (h handlers) stop(c *gin.Context, s *lab.Scenario) {
	h.halt()
	page.Redirect(c, "/lab?scenario="+s.Name+"#results")
}

type timelineView struct {
	lab.Timeline
	Server scratch.Server
	Of     *lab.Scenario
}

func (h handlers) showTimeline(c *gin.Context, s *lab.Scenario) {
	strategy, err := s.Strategy("strategy", c.Query("strategy"))
	var view timelineView
	if err == nil {
		view, err = h.timeline(s, strategy)
	}
	if err != nil {
		refuse(c, err)
		return
	}
	pages().Render(c, http.StatusOK, "timeline", view)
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
