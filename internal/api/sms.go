package api

import (
	"github.com/gin-gonic/gin"

	"shop/internal/fault"
)

// SMS is what the SMS calls need.
type SMS struct{}

var errNoSMS = fault.New(fault.NotConfigured, "no SMS provider is set")

func (s *Server) SendCode(c *gin.Context, _ SendCodeParams) { Refuse(c, errNoSMS) }

func (s *Server) VerifyCode(c *gin.Context) { Refuse(c, errNoSMS) }

func (s *Server) ListMessages(c *gin.Context, _ ListMessagesParams) { Refuse(c, errNoSMS) }
