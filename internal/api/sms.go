package api

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/shop/shop/internal/lock"
	"github.com/shop/shop/internal/outbox"
	"github.com/shop/shop/internal/phone"
	"github.com/shop/shop/internal/sms"
)

// SMS is what the SMS calls need.
type SMS struct {
	Service    *sms.Service
	Strategies lock.ByStrategy[sms.Strategy]
}

func (s *Server) SendCode(c *gin.Context, params SendCodeParams) {
	strategy, err := s.SMS.Strategies.Pick(params.Strategy)
	if err != nil {
		Refuse(c, err)
		return
	}
	markStrategy(c, strategy.Name)
	var body CodeRequest
	if !decode(c, &body) {
		return
	}
	ctx, cancel := bounded(c)
	defer cancel()
	receipt, err := s.SMS.Service.SendCode(ctx, strategy, body.Phone, sms.Asker{})
	reply(c, http.StatusAccepted, CodeSent{ID: receipt.MessageID, Phone: receipt.Phone, ExpiresAt: receipt.ExpiresAt, Code: receipt.Code}, err)
}

func (s *Server) VerifyCode(c *gin.Context) {
	var body CodeAttempt
	if !decode(c, &body) {
		return
	}
	ctx, cancel := bounded(c)
	defer cancel()
	number, err := phone.Normalize(body.Phone)
	if err == nil {
		err = s.SMS.Service.Verify(ctx, number, body.Code, sms.Asker{})
	}
	reply(c, http.StatusOK, CodeVerified{Phone: number}, err)
}

func (s *Server) ListMessages(c *gin.Context, params ListMessagesParams) {
	ctx, cancel := bounded(c)
	defer cancel()
	page, err := s.SMS.Service.Messages(ctx, phone.FromQuery(params.Phone), params.Cursor, pageSize(params.Limit))
	replyPage(c, page, err, func(e outbox.Entry) Message {
		return Message{
			ID: e.ID, Phone: e.Recipient, Kind: MessageKind(e.Kind), State: MessageState(e.State),
			Attempts: e.Attempts, Problem: e.Problem, Text: e.Text, CreatedAt: e.CreatedAt,
		}
	})
}
