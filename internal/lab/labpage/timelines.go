package labpage

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/lab"
	"github.com/shop/shop/internal/lab/interleave"
	"github.com/shop/shop/internal/lab/recipe"
	"github.com/shop/shop/internal/lab/scratch"
)

type stepsView struct {
	Headings []string
	Steps    []interleave.Step
}

type timelineView struct {
	lab.Timeline
	Server scratch.Server
	Of     *lab.Scenario
}

func (h *handlers) showTimeline(c *gin.Context, s *lab.Scenario) {
	strategy, err := s.Strategy("strategy", c.Query("strategy"))
	var view timelineView
	if err == nil {
		view, err = h.timelines.get(h.runner, strategy, func(ctx context.Context) (view timelineView, whole bool, err error) {
			err = lab.With(ctx, h.dsn, func(l *lab.Lab) (err error) {
				view.Of, view.Server = s, l.Server
				view.Timeline, err = l.Explain(ctx, s, strategy)
				return err
			})
			return view, true, err
		})
	}
	if err != nil {
		refuse(c, err)
		return
	}
	pages().Render(c, http.StatusOK, "timeline", view)
}

type recipesView struct {
	Levels  []recipe.Level
	Recipes []recipe.Known
}

func showRecipes(c *gin.Context) {
	pages().Render(c, http.StatusOK, "recipes", recipesView{recipe.Levels, recipe.Shipped()})
}

type recipeAt struct {
	name  string
	level recipe.Level
}

type recipeView struct {
	recipe.Report
	Levels []recipe.Level
}

// showRecipe takes only a name and a level from the visitor, and never any SQL.
func (h *handlers) showRecipe(c *gin.Context) {
	known, ok := recipe.Find(c.Param("name"))
	if !ok {
		refuse(c, fault.New(fault.NotFound, "no recipe of that name ships with the shop"))
		return
	}
	level, err := recipe.ParseLevel(cmp.Or(c.Query("isolation"), string(recipe.RepeatableRead)))
	if err != nil {
		refuse(c, fault.Invalid("isolation", "%v", err))
		return
	}
	report, err := h.reports.get(h.runner, recipeAt{known.Name, level}, func(ctx context.Context) (recipe.Report, bool, error) {
		report, err := known.Check(ctx, h.dsn, recipe.Options{Level: level, Timeout: recipeTimeout})
		return report, report.Verdict != recipe.Incomplete, err
	})
	if err != nil {
		refuse(c, err)
		return
	}
	pages().Render(c, http.StatusOK, "recipe", recipeView{report, recipe.Levels})
}

// recipeTimeout ends a search while its page can still be sent.
const recipeTimeout = 18 * time.Second
