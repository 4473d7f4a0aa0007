// Package order places orders and makes each later change to them.
//
//	               pay          ship
//	pending ─────────────▶ paid ─────▶ shipped
//	 │   │                 ▲  │           │
//	 │   │ hold ends   pay │  │ refund    │ refund
//	 │   └────▶ expired ───┘  ▼           │
//	 │ cancel      ╰╌╌╌╌╌╌▶ refunded ◀────┘
//	 └────────▶ cancelled ╌╌╌╌╯   (╌ only after a payment that came too late)
//
// An order's row has what was ordered. Its payments, shipments and refunds are entries
// of its history, and Order.apply derives the rest from those. The table rules says
// which step each status allows.
//
// Placing is one function over a slice of requests, and changing is
// another. Whatever queued during one commit shares the next transaction, so a
// contended product's row is taken once for hundreds of orders. Nobody is
// answered before the commit, refusals included.
//
// To follow an order, read Placer.Place, pipeline.run, lane.commit and
// placeBatch.decide. retryPolicy says what happens when two nodes race.
package order
