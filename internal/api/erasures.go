package api

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/shop/shop/internal/erasure"
	"github.com/shop/shop/internal/page"
)

func (s *Server) EraseBuyer(c *gin.Context) {
	var body NewErasure
	token := s.admin(c)
	if token == nil || !decodeWith(c, &body, noNulls) {
		return
	}
	page.ExtendDeadlines(c)
	plan, err := s.Eraser.Plan(c.Request.Context(), erasure.Buyer{Order: body.Order, Customer: body.Customer})
	if err != nil {
		Refuse(c, err)
		return
	}
	err = s.Eraser.Erase(c.Request.Context(), plan, actor(token))
	reply(c, http.StatusOK, Erasure{Orders: int64(len(plan.Orders))}, err)
}
