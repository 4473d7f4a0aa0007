package labpage

import (
	"maps"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/shop/shop/internal/lab"
	"github.com/shop/shop/internal/page"
)

// ownerCookie outlasts the longest race.
var ownerCookie = page.Cookie{Name: "lab_race", Path: "/lab", Life: time.Hour}

func (r race) path() string { return "/lab/races/" + r.id }

type raceView struct {
	Scenarios []*lab.Scenario
	Scenario  *lab.Scenario
	Form      form
	Board     board
	Owned     bool   // the visitor started the race that is shown
	Other     string // the path of another race that is running
}

func (h *handlers) withRace(handle func(*gin.Context, race)) gin.HandlerFunc {
	return func(c *gin.Context) {
		r, err := h.find(c.Request.Context(), c.Param("id"))
		if err != nil {
			refuse(c, err)
			return
		}
		handle(c, r)
	}
}

func (h *handlers) render(c *gin.Context, status int, s *lab.Scenario, f form, shown race) {
	view := raceView{Scenarios: lab.Scenarios, Scenario: s, Form: f, Board: newBoard(s, shown), Owned: shown.owner == ownerCookie.Get(c)}
	if running := h.current(); running.id != "" && running.id != shown.id {
		view.Other = running.path()
	}
	pages().Render(c, status, "race", view)
}

// showForm takes its settings from the URL. Those that it leaves out keep their defaults.
func (h *handlers) showForm(c *gin.Context, s *lab.Scenario) {
	values := valuesOf(defaultPlan(s))
	maps.Copy(values, c.Request.URL.Query())
	h.render(c, http.StatusOK, s, newForm(s, values, page.Problem{}), race{})
}

func (h *handlers) startRace(c *gin.Context, s *lab.Scenario) {
	var started race
	plan, err := planOf(s, c.Request.PostForm)
	if err == nil {
		started.id, started.owner, err = h.start(plan)
	}
	if err != nil {
		problem := explain(c, err)
		h.render(c, problem.Status, s, newForm(s, c.Request.PostForm, problem), race{})
		return
	}
	ownerCookie.Set(c, started.owner)
	page.Redirect(c, started.path()+"#results")
}

func (h *handlers) showRace(c *gin.Context, r race) {
	h.render(c, http.StatusOK, r.plan.Scenario, newForm(r.plan.Scenario, valuesOf(r.plan), page.Problem{}), r)
}

func showBoard(c *gin.Context, r race) {
	pages().RenderPart(c, http.StatusOK, "race", "board", newBoard(r.plan.Scenario, r))
}

func download(c *gin.Context, r race) {
	c.Header("Content-Type", "application/json")
	c.Header("Content-Disposition", `attachment; filename="race-`+r.id+`.json"`)
	_ = lab.WriteJSON(c.Writer, lab.RaceReport{Server: r.server, Settings: r.plan.Settings, Results: r.results}) // a visitor who has gone cannot be told
}

func (h *handlers) stopRace(c *gin.Context, r race) {
	if err := h.halt(r.id, ownerCookie.Get(c)); err != nil {
		refuse(c, err)
		return
	}
	page.Redirect(c, r.path()+"#results")
}
