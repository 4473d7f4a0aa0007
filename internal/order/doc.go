// Package order places orders and changes their status.
//
//	               pay          ship
//	pending ─────────────▶ paid ─────▶ shipped
//	 │   │                 ▲  │           │
//	 │   │ hold ends   pay │  │ refund    │ refund
//	 │   └────▶ expired ───┘  ▼           │
//	 │ cancel      ╰╌╌╌╌╌╌▶ refunded ◀────┘
//	 └────────▶ cancelled ╌╌╌╌╯   (╌ only after a payment that came too late)
//
// Placing is one function over a slice of requests, and changing status is
// another. Whatever queued during one commit shares the next transaction, so a
// contended product's row is taken once for hundreds of orders. Nobody is
// answered before the commit, refusals included.
//
// To follow an order, read Placer.Place, pipeline.run, Placer.commit and
// placeBatch.decide. retryPolicy says what happens when two nodes race.
package order
