package sms

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/twilio/twilio-go/client"
	twilioapi "github.com/twilio/twilio-go/rest/api/v2010"

	"github.com/shop/shop/internal/outbox"
)

// A TwilioAccount is what it takes to send through Twilio.
type TwilioAccount struct {
	SID, AuthToken string
	From           string // a number, a sender name, or the SID of a messaging service
	URL            string // replaces Twilio's own address, if set
}

var (
	accountSID = regexp.MustCompile(`^AC[0-9a-fA-F]{32}$`)
	serviceSID = regexp.MustCompile(`^MG[0-9a-fA-F]{32}$`)
	authToken  = regexp.MustCompile(`^[0-9a-zA-Z]+$`)
)

type twilio struct {
	TwilioAccount
	base       *url.URL
	httpClient *outbox.HTTPClient
}

// Twilio sends through Twilio's Messages API.
func Twilio(account TwilioAccount) (Provider, error) {
	switch {
	case !accountSID.MatchString(account.SID):
		return nil, errors.New("the account SID must be AC and 32 hex digits")
	case !authToken.MatchString(account.AuthToken):
		return nil, errors.New("the auth token must be set, and hold only letters and digits")
	case strings.TrimSpace(account.From) == "":
		return nil, errors.New("the sender must be set, to one of the account's numbers or the SID of a messaging service")
	}
	t := &twilio{TwilioAccount: account, httpClient: outbox.NewHTTPClient()}
	if account.URL != "" {
		var err error
		if t.base, err = outbox.ParseURL(account.URL); err != nil {
			return nil, err
		}
	}
	return t.send, nil
}

func (t *twilio) send(ctx context.Context, m outbox.Message) error {
	params := new(twilioapi.CreateMessageParams).SetPathAccountSid(t.SID).SetTo(m.Recipient).SetBody(string(m.Body))
	if serviceSID.MatchString(t.From) {
		params.SetMessagingServiceSid(t.From)
	} else {
		params.SetFrom(t.From)
	}
	if m.Kind == KindCode {
		params.SetValidityPeriod(int(CodeLife.Seconds())) // or it could wait for hours in Twilio's own queue
	}
	call := &twilioCall{twilio: t, ctx: ctx}
	_, err := twilioapi.NewApiServiceWithClient(&client.Client{
		Credentials: client.NewCredentials(t.SID, t.AuthToken),
		HTTPClient: &http.Client{
			Transport:     call,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}).CreateMessage(params)

	switch refusal, explained := errors.AsType[*client.TwilioRestError](err); {
	case call.failure != nil && explained:
		call.failure.Why += fmt.Sprintf(" with Twilio error %d", refusal.Code) // its message quotes the phone
		return call.failure
	case call.failure != nil:
		return call.failure
	case err != nil:
		return &outbox.Failure{Kind: outbox.MaybeDelivered, Why: "Twilio's reply could not be read"}
	}
	return nil
}

// A twilioCall is the transport of one send: the SDK takes no context and no address, and drops the reply's headers.
type twilioCall struct {
	*twilio
	ctx     context.Context
	failure *outbox.Failure
}

func (c *twilioCall) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(c.ctx)
	if c.base != nil {
		request.URL.Scheme, request.URL.Host, request.Host = c.base.Scheme, c.base.Host, ""
		request.URL.Path = strings.TrimSuffix(c.base.Path, "/") + request.URL.Path
	}
	reply, err := c.httpClient.Do(request)
	c.failure, _ = errors.AsType[*outbox.Failure](err)
	if reply == nil {
		return nil, err
	}
	return reply, nil
}
