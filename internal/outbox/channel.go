package outbox

import (
	"time"

	"github.com/shop/shop/internal/dbgen"
)

// A Channel is a queue with a dispatcher of its own, so that none waits for another.
type Channel = dbgen.OutboxChannel

// Codes have their own channel because a shopper is waiting for each.
const (
	Webhooks = dbgen.OutboxChannelWebhook
	Codes    = dbgen.OutboxChannelCode
	Notices  = dbgen.OutboxChannelNotice
	Emails   = dbgen.OutboxChannelEmail
)

var channels = []Channel{Webhooks, Codes, Notices, Emails}

// A State is how far a message has come.
type State = dbgen.OutboxState

// The package comment shows how a message moves between the states.
const (
	Queued        = dbgen.OutboxStateQueued
	Sending State = "sending" // stored as queued, with a claim
	Sent          = dbgen.OutboxStateSent
	Failed        = dbgen.OutboxStateFailed
	Unknown       = dbgen.OutboxStateUnknown
)

// A policy is all that differs between channels.
type policy struct {
	slots int // sends that one node has under way at once
	// Receivers tell a repeat by its id, so any failure is tried again, and a success needs no record.
	atLeastOnce bool
	secret      bool            // the body is wiped when it has ended, and is never listed
	backOff     []time.Duration // the wait after each failed attempt but the last
}

const (
	second = time.Second
	minute = time.Minute
	hour   = time.Hour
)

var policies = map[Channel]policy{
	Webhooks: {slots: 128, atLeastOnce: true, backOff: []time.Duration{
		second, 5 * second, 30 * second, 2 * minute, 10 * minute, 30 * minute, hour, 2 * hour, 5 * hour, 10 * hour, 24 * hour, 24 * hour,
	}},
	Codes: {slots: 64, secret: true, backOff: []time.Duration{
		second, 2 * second, 4 * second, 8 * second, 15 * second, 30 * second, minute, 2 * minute,
	}},
	Notices: {slots: 16, backOff: noticeBackOff},
	Emails:  {slots: 8, backOff: noticeBackOff},
}

var noticeBackOff = []time.Duration{second, 5 * second, 30 * second, 2 * minute, 10 * minute, 30 * minute, hour, 2 * hour, 5 * hour, 10 * hour}
