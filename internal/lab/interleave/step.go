package interleave

import "fmt"

// A Kind is what a session did.
type Kind string

// The kinds of step.
const (
	CallStep      Kind = "call"
	SQLStep       Kind = "sql"
	ConditionStep Kind = "condition"
	StallStep     Kind = "stall"
	ReplyStep     Kind = "reply"
)

// A Step is one line of a timeline. A statement that waits has two: where it was sent, and where it ended.
type Step struct {
	Caller           string `json:"caller"`
	Kind             Kind   `json:"kind"`
	Text             string `json:"text"`                       // for the shop's SQL, shortened to what matters here
	Query            string `json:"query,omitzero"`             // the name of a statement of the shop
	Line             int    `json:"line,omitzero"`              // of a statement of a recipe
	SQL              string `json:"sql,omitzero"`               // all of it, with its values
	SecondConnection bool   `json:"second_connection,omitzero"` // it ran outside the caller's transaction
	Result           string `json:"result,omitzero"`            // the values read, or the rows changed
	Decisive         bool   `json:"decisive,omitzero"`          // the caller decides by this read
	WaitsFor         string `json:"waits_for,omitzero"`         // the caller whose step ended the wait
	Resumed          bool   `json:"resumed,omitzero"`           // the end of a statement that waited
	Deadlock         bool   `json:"deadlock,omitzero"`          // it was undone so that another could go on
	Status           int    `json:"status,omitzero"`            // of a reply
	Wrong            string `json:"wrong,omitzero"`             // what goes wrong here
}

// The Results of a statement that has to wait in the server.
const (
	rowLocked  = "the row is locked"
	nameLocked = "the name is locked"
)

// Blocked reports whether the statement was sent here, and ends at a later step.
func (s Step) Blocked() bool { return s.Result == rowLocked || s.Result == nameLocked }

// Name is what timelines call the session of that index.
func Name(index int) string { return string(rune('A' + index)) }

// Column is the index of the step's caller.
func (s Step) Column() int { return int(s.Caller[0] - 'A') }

// Note says what a reader must know to replay the step.
func (s Step) Note() string {
	switch {
	case s.Resumed:
		return "goes on"
	case s.SecondConnection && s.Kind == SQLStep:
		return "second connection"
	default:
		return ""
	}
}

// Outcome is the result, and whom the step waits for.
func (s Step) Outcome() string {
	switch {
	case s.WaitsFor == "":
		return s.Result
	case s.Result == "":
		return "waits for " + s.WaitsFor
	}
	return s.Result + ": waits for " + s.WaitsFor
}

// switches counts how often a timeline changes from one caller to another.
func switches(steps []Step) (count int) {
	for i := 1; i < len(steps); i++ {
		if steps[i].Caller != steps[i-1].Caller {
			count++
		}
	}
	return count
}

// Changed is the Result of a write.
func Changed(rows int64) string {
	switch rows {
	case 0:
		return "no row changed"
	case 1:
		return "1 row changed"
	default:
		return fmt.Sprint(rows, " rows changed")
	}
}
