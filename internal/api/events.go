package api

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/shop/shop/internal/event"
	"github.com/shop/shop/internal/outbox"
	"github.com/shop/shop/internal/webhook"
)

func (s *Server) ListEvents(c *gin.Context, params ListEventsParams) {
	ctx, cancel := bounded(c)
	defer cancel()
	types := make([]event.Type, len(params.Type))
	for i, t := range params.Type {
		types[i] = event.Type(t)
	}
	page, err := s.Feed.Read(ctx, params.Cursor, pageSize(params.Limit), types...)
	if err != nil {
		Refuse(c, err)
		return
	}
	items, err := webhook.Items(ctx, s.Orders, page.Events)
	reply(c, http.StatusOK, FeedPage{Items: items, Next: page.Next, More: page.More}, err)
}

func (s *Server) ListFailedDeliveries(c *gin.Context, params ListFailedDeliveriesParams) {
	if s.admin(c) == nil {
		return
	}
	ctx, cancel := bounded(c)
	defer cancel()
	page, err := s.Outbox.Failed(ctx, params.Cursor, pageSize(params.Limit))
	replyPage(c, page, err, func(e outbox.Entry) FailedDelivery {
		return FailedDelivery{
			ID: e.ID, Channel: string(e.Channel), Kind: e.Kind, Recipient: e.Recipient, State: string(e.State),
			Attempts: e.Attempts, Problem: e.Problem, Retryable: e.Retryable(), CreatedAt: e.CreatedAt, EndedAt: e.EndedAt,
		}
	})
}

func (s *Server) RetryDelivery(c *gin.Context, id string) {
	if s.admin(c) == nil {
		return
	}
	ctx, cancel := bounded(c)
	defer cancel()
	if err := s.Outbox.Retry(ctx, id); err != nil {
		Refuse(c, err)
		return
	}
	c.Status(http.StatusAccepted)
}
