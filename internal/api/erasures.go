package api

import (
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/shop/shop/internal/erasure"
)

// longErasure is the time for a buyer with very many orders.
const longErasure = 30 * time.Minute

func (s *Server) EraseBuyer(c *gin.Context) {
	var body NewErasure
	token := s.admin(c)
	if token == nil || !decodeWith(c, &body, noNulls) {
		return
	}
	connection, deadline := http.NewResponseController(c.Writer), time.Now().Add(longErasure)
	_, _ = connection.SetReadDeadline(deadline), connection.SetWriteDeadline(deadline) // if it is gone, the context ends
	plan, err := s.Eraser.Plan(c.Request.Context(), erasure.Buyer{Order: body.Order, Customer: body.Customer})
	if err != nil {
		Refuse(c, err)
		return
	}
	err = s.Eraser.Erase(c.Request.Context(), plan, actor(token))
	reply(c, http.StatusOK, Erasure{Orders: int64(len(plan.Orders))}, err)
}
