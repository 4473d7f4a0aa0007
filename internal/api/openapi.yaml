openapi: 3.0.3
info:
  title: shop
  version: "1"
  description: |
    Stock and orders that never oversell.

    Money is an integer of minor units, such as cents. Times are RFC 3339 in UTC. Lengths are in characters (code points),
    but in bytes of UTF-8 for identifiers: a SKU, a customer, an idempotency key and a payment's reference.
    A body holds at most 1 MiB, and unknown fields are refused. Errors are RFC 9457 problems with a stable `code`.
    After a 503 or a lost connection the outcome is unknown: send the same request again, with the same key.

    An `orders` token may do everything but change products, read their movements, use the settings and handle failed deliveries, which take an `admin` token.
servers:
  - url: /api/v1
security:
  - token: []
tags:
  - name: Products
  - name: Orders
  - name: Events
  - name: Settings
  - name: SMS
paths:
  /products:
    get:
      operationId: listProducts
      tags: [Products]
      summary: List products by SKU, hidden ones too
      parameters:
        - { name: sku, in: query, description: Only these. Repeat it for each., schema: { type: array, maxItems: 1000, items: { type: string } } }
        - { name: group, in: query, schema: { type: string } }
        - { name: short, in: query, description: Only those that are short., schema: { type: boolean } }
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of products.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/ProductList" }
        default: { $ref: "#/components/responses/Problem" }
    post:
      operationId: createProduct
      tags: [Products]
      summary: Create a product
      description: A limit or start time that is given is set for the whole group. One that is not given is the group's.
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/NewProduct" }
      responses:
        "201":
          description: The product.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Product" }
        "409": { $ref: "#/components/responses/Problem409" }
        default: { $ref: "#/components/responses/Problem" }
  /products/{sku}:
    parameters:
      - $ref: "#/components/parameters/SKU"
    get:
      operationId: getProduct
      tags: [Products]
      summary: Read a product
      responses:
        "200":
          description: The product.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Product" }
        default: { $ref: "#/components/responses/Problem" }
    patch:
      operationId: updateProduct
      tags: [Products]
      summary: Change anything but quantities
      description: Fields that are left out stay as they are. A new limit or start time applies to the whole group.
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/ProductEdit" }
      responses:
        "200":
          description: The product.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Product" }
        "409": { $ref: "#/components/responses/Problem409" }
        default: { $ref: "#/components/responses/Problem" }
  /products/{sku}/adjustments:
    post:
      operationId: adjustProduct
      tags: [Products]
      summary: Receive stock, write it off, or change what is incoming
      description: |
        The key is scoped to the SKU. Writing off more than is in stock, or than the location has, is refused with `out_of_stock`.
        Receiving 40 pre-orders is `{"delta":40,"incoming":-40}`.
      parameters:
        - $ref: "#/components/parameters/SKU"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/NewAdjustment" }
      responses:
        "201":
          description: The adjustment, as it was first made.
          headers:
            Idempotent-Replayed: { $ref: "#/components/headers/Idempotent-Replayed" }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Adjustment" }
        "409": { $ref: "#/components/responses/Problem409" }
        "422": { $ref: "#/components/responses/Problem422" }
        default: { $ref: "#/components/responses/Problem" }
  /products/{sku}/movements:
    get:
      operationId: listMovements
      tags: [Products]
      summary: List the movements that add up to the stock, newest first
      parameters:
        - $ref: "#/components/parameters/SKU"
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of movements.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/MovementList" }
        default: { $ref: "#/components/responses/Problem" }
  /counts:
    post:
      operationId: countStock
      tags: [Products]
      summary: Say what lay on a location's shelves
      description: |
        Shipments, returns, transfers and deliveries since `as_of` are applied on top. A count below `committed`
        makes the product short. With an `as_of`, sending a count again changes nothing.
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/NewCount" }
      responses:
        "200":
          description: What became of each product, in the order given.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/CountResults" }
        default: { $ref: "#/components/responses/Problem" }
  /transfers:
    post:
      operationId: transferStock
      tags: [Products]
      summary: Move units between locations
      description: The key is scoped to the SKU. The units stay on sale.
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/NewTransfer" }
      responses:
        "201":
          description: The transfer, as it was first made.
          headers:
            Idempotent-Replayed: { $ref: "#/components/headers/Idempotent-Replayed" }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Transfer" }
        "409": { $ref: "#/components/responses/Problem409" }
        "422": { $ref: "#/components/responses/Problem422" }
        default: { $ref: "#/components/responses/Problem" }
  /locations:
    get:
      operationId: listLocations
      tags: [Products]
      summary: List the locations, `main` first
      responses:
        "200":
          description: All locations.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/LocationList" }
        default: { $ref: "#/components/responses/Problem" }
    post:
      operationId: createLocation
      tags: [Products]
      summary: Add a location
      description: A shop can have 100. None is ever deleted.
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Location" }
      responses:
        "201":
          description: The location.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Location" }
        "409": { $ref: "#/components/responses/Problem409" }
        default: { $ref: "#/components/responses/Problem" }
  /orders:
    get:
      operationId: listOrders
      tags: [Orders]
      summary: List orders, newest first
      description: With `status=pending` alone, orders are listed by the end of their hold, latest first.
      parameters:
        - { name: customer, in: query, schema: { type: string } }
        - { name: status, in: query, schema: { $ref: "#/components/schemas/Status" } }
        - { name: reference, in: query, description: Compared exactly. Goes with no other filter., schema: { type: string } }
        - name: refund_due
          in: query
          description: Only orders with `needs_refund`, `double_payment` or `wrong_payment`. Goes with no other filter.
          schema: { type: boolean }
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of orders.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/OrderList" }
        default: { $ref: "#/components/responses/Problem" }
    post:
      operationId: placeOrder
      tags: [Orders]
      summary: Place an order
      description: |
        All or nothing, and durable once answered. The key is scoped to the customer. The same key and request
        get the same order again, in its present status, on any node and after the product has sold out.
        A refusal stores nothing, so its key can be tried again.
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
        - name: strategy
          in: query
          description: "`cas` (the default), `for-update`, `unique-index` or `atomic`."
          schema: { type: string }
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/NewOrder" }
      responses:
        "201":
          description: The order.
          headers:
            Idempotent-Replayed: { $ref: "#/components/headers/Idempotent-Replayed" }
            Shop-Strategy: { $ref: "#/components/headers/Shop-Strategy" }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Order" }
        "409": { $ref: "#/components/responses/Problem409" }
        "422": { $ref: "#/components/responses/Problem422" }
        default: { $ref: "#/components/responses/Problem" }
  /orders/{id}:
    get:
      operationId: getOrder
      tags: [Orders]
      summary: Read an order
      parameters:
        - $ref: "#/components/parameters/OrderID"
      responses:
        "200":
          description: The order.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Order" }
        default: { $ref: "#/components/responses/Problem" }
    patch:
      operationId: editOrder
      tags: [Orders]
      summary: Edit an order
      description: |
        Fields that are left out stay as they are, and an edit that is refused changes nothing. `lines`, `charges` and
        `hold_seconds` can change while the order is pending: it keeps the units that it has, and takes only the
        difference, under the rules of placing. `email`, `phone` and `ship_to` can change until the last unit ships.
      parameters:
        - $ref: "#/components/parameters/OrderID"
        - $ref: "#/components/parameters/StatusStrategy"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/OrderEdit" }
      responses:
        "200": { $ref: "#/components/responses/Stepped" }
        "409": { $ref: "#/components/responses/Problem409" }
        "422": { $ref: "#/components/responses/Problem422" }
        default: { $ref: "#/components/responses/Problem" }
  /orders/{id}/shipments:
    post:
      operationId: addShipment
      tags: [Orders]
      summary: Ship some of a paid order
      description: |
        The key is scoped to the order. More units than wait are refused with `invalid_transition`,
        and more than the location has with `out_of_stock`.
      parameters:
        - $ref: "#/components/parameters/OrderID"
        - $ref: "#/components/parameters/IdempotencyKey"
        - $ref: "#/components/parameters/StatusStrategy"
      requestBody:
        required: false
        content:
          application/json:
            schema: { $ref: "#/components/schemas/NewShipment" }
      responses:
        "201":
          description: The order as it now is.
          headers:
            Idempotent-Replayed: { $ref: "#/components/headers/Idempotent-Replayed" }
            Shop-Strategy: { $ref: "#/components/headers/Shop-Strategy" }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Order" }
        "409": { $ref: "#/components/responses/Problem409" }
        "422": { $ref: "#/components/responses/Problem422" }
        default: { $ref: "#/components/responses/Problem" }
  /orders/{id}/refunds:
    post:
      operationId: addRefund
      tags: [Orders]
      summary: Cancel units, take returns, or refund money
      description: |
        The key is scoped to the order. Cancelled units go back on sale, and returned ones only with `restock`.
        Both free the customer's limit. More units or money than is left is refused with `invalid_transition`.
      parameters:
        - $ref: "#/components/parameters/OrderID"
        - $ref: "#/components/parameters/IdempotencyKey"
        - $ref: "#/components/parameters/StatusStrategy"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/NewRefund" }
      responses:
        "201":
          description: The order as it now is.
          headers:
            Idempotent-Replayed: { $ref: "#/components/headers/Idempotent-Replayed" }
            Shop-Strategy: { $ref: "#/components/headers/Shop-Strategy" }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Order" }
        "409": { $ref: "#/components/responses/Problem409" }
        "422": { $ref: "#/components/responses/Problem422" }
        default: { $ref: "#/components/responses/Problem" }
  /orders/{id}/history:
    get:
      operationId: listOrderEvents
      tags: [Orders]
      summary: List all that has happened to an order, oldest first
      parameters:
        - $ref: "#/components/parameters/OrderID"
      responses:
        "200":
          description: The whole history, in one page.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/EventList" }
        default: { $ref: "#/components/responses/Problem" }
  /orders/{id}/pay:
    post:
      operationId: payOrder
      tags: [Orders]
      summary: Record a payment
      description: |
        An expired order is paid if the stock and the limit allow it again. Otherwise, and for a cancelled order,
        the answer is 409 and the order gets `needs_refund`. A second `reference` sets `double_payment`.
        An `amount` other than the total is answered with 409, and sets `wrong_payment`.
      parameters:
        - $ref: "#/components/parameters/OrderID"
        - $ref: "#/components/parameters/StatusStrategy"
      requestBody:
        required: false
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Payment" }
      responses:
        "200": { $ref: "#/components/responses/Stepped" }
        "409": { $ref: "#/components/responses/Problem409" }
        default: { $ref: "#/components/responses/Problem" }
  /orders/{id}/cancel:
    post:
      operationId: cancelOrder
      tags: [Orders]
      summary: Cancel a pending order
      description: Its stock is returned.
      parameters:
        - $ref: "#/components/parameters/OrderID"
        - $ref: "#/components/parameters/StatusStrategy"
      responses:
        "200": { $ref: "#/components/responses/Stepped" }
        "409": { $ref: "#/components/responses/Problem409" }
        default: { $ref: "#/components/responses/Problem" }
  /orders/{id}/ship:
    post:
      operationId: shipOrder
      tags: [Orders]
      summary: Ship all that waits of a paid order
      description: Its units leave `committed`, and `on_hand` at `main`.
      parameters:
        - $ref: "#/components/parameters/OrderID"
        - $ref: "#/components/parameters/StatusStrategy"
      responses:
        "200": { $ref: "#/components/responses/Stepped" }
        "409": { $ref: "#/components/responses/Problem409" }
        default: { $ref: "#/components/responses/Problem" }
  /orders/{id}/refund:
    post:
      operationId: refundOrder
      tags: [Orders]
      summary: Refund all that is left
      description: Units that wait go back on sale, shipped ones only with `restock`, and those of an order with `needs_refund` never.
      parameters:
        - $ref: "#/components/parameters/OrderID"
        - $ref: "#/components/parameters/StatusStrategy"
      requestBody:
        required: false
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Refund" }
      responses:
        "200": { $ref: "#/components/responses/Stepped" }
        "409": { $ref: "#/components/responses/Problem409" }
        default: { $ref: "#/components/responses/Problem" }
  /orders/{id}/settle:
    post:
      operationId: settleOrder
      tags: [Orders]
      summary: Record that an extra or wrong payment has been dealt with
      description: Clears `double_payment` and `wrong_payment`, and changes nothing else.
      parameters:
        - $ref: "#/components/parameters/OrderID"
        - $ref: "#/components/parameters/StatusStrategy"
      responses:
        "200": { $ref: "#/components/responses/Stepped" }
        "409": { $ref: "#/components/responses/Problem409" }
        default: { $ref: "#/components/responses/Problem" }
  /quotes:
    post:
      operationId: createQuote
      tags: [Orders]
      summary: Price lines with shipping and tax
      description: It gives what an order with `with_shipping_and_tax` would cost now. It holds nothing, and does not look at stock or limits.
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/NewQuote" }
      responses:
        "200":
          description: The price.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Quote" }
        "422": { $ref: "#/components/responses/Problem422" }
        default: { $ref: "#/components/responses/Problem" }
  /settings:
    get:
      operationId: getSettings
      tags: [Settings]
      summary: Read the settings
      responses:
        "200":
          description: The settings.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Settings" }
        default: { $ref: "#/components/responses/Problem" }
    patch:
      operationId: updateSettings
      tags: [Settings]
      summary: Change the settings
      description: What is left out stays. Other nodes follow within a second.
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/SettingsEdit" }
      responses:
        "200":
          description: The settings.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Settings" }
        default: { $ref: "#/components/responses/Problem" }
  /erasures:
    post:
      operationId: eraseBuyer
      tags: [Orders]
      summary: Remove a buyer's name, address, email and phone from every table
      description: |
        Needs an admin token, and cannot be undone. It covers all the customer's orders, and keeps their quantities and amounts.
        While one waits to be paid, shipped or refunded, it is 409 `invalid_transition`. A repeat erases what is left, if anything.
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/NewErasure" }
      responses:
        "200":
          description: The buyer is erased.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Erasure" }
        "409": { $ref: "#/components/responses/Problem409" }
        default: { $ref: "#/components/responses/Problem" }
  /events:
    get:
      operationId: listEvents
      tags: [Events]
      summary: Read the feed of all changes to orders and to products' quantities, oldest first
      description: |
        An event can be read as soon as its change has committed, and for 30 days. None appears behind a cursor
        that was handed out, and those of one order or product come in order of `version`.
      parameters:
        - name: cursor
          in: query
          description: The `next` of the page before, or `latest` to start from now. Without one, the feed starts at its oldest event.
          schema: { type: string }
        - $ref: "#/components/parameters/Limit"
        - { name: type, in: query, description: Only these. Repeat it for each., schema: { type: array, items: { $ref: "#/components/schemas/EventType" } } }
      responses:
        "200":
          description: A page of events.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/FeedPage" }
        "410": { $ref: "#/components/responses/Problem410" }
        default: { $ref: "#/components/responses/Problem" }
  /deliveries/failed:
    get:
      operationId: listFailedDeliveries
      tags: [Events]
      summary: List the webhooks and messages that the shop gave up on, latest first
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of deliveries.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/FailedDeliveryList" }
        default: { $ref: "#/components/responses/Problem" }
  /deliveries/{id}/retry:
    post:
      operationId: retryDelivery
      tags: [Events]
      summary: Send a failed webhook or message again, under the same id
      description: One that is on its way stays as it is. A webhook that has arrived is 404. An `unknown` text may arrive twice.
      parameters:
        - { name: id, in: path, required: true, schema: { type: string } }
      responses:
        "202": { description: It is queued. }
        "409": { $ref: "#/components/responses/Problem409" }
        default: { $ref: "#/components/responses/Problem" }
  /sms/codes:
    post:
      operationId: sendCode
      tags: [SMS]
      summary: Send a sign-in code
      description: One code per phone per 60 seconds, counted from the last one.
      parameters:
        - name: strategy
          in: query
          description: "`unique-index` (the default), `cas` or `for-update`."
          schema: { type: string }
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/CodeRequest" }
      responses:
        "202":
          description: The code is on its way.
          headers:
            Shop-Strategy: { $ref: "#/components/headers/Shop-Strategy" }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/CodeSent" }
        "429": { $ref: "#/components/responses/Problem429" }
        default: { $ref: "#/components/responses/Problem" }
  /sms/codes/verify:
    post:
      operationId: verifyCode
      tags: [SMS]
      summary: Use a code
      description: A code works once, and dies after five wrong tries.
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/CodeAttempt" }
      responses:
        "200":
          description: The code was right.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/CodeVerified" }
        "422": { $ref: "#/components/responses/Problem422" }
        default: { $ref: "#/components/responses/Problem" }
  /sms/messages:
    get:
      operationId: listMessages
      tags: [SMS]
      summary: List the messages to a phone, newest first
      parameters:
        - { name: phone, in: query, required: true, schema: { type: string } }
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of messages.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/MessageList" }
        default: { $ref: "#/components/responses/Problem" }
components:
  securitySchemes:
    token: { type: http, scheme: bearer }
  parameters:
    SKU:
      name: sku
      in: path
      required: true
      description: Percent-encoded.
      schema: { type: string }
    OrderID: { name: id, in: path, required: true, schema: { type: string } }
    IdempotencyKey:
      name: Idempotency-Key
      in: header
      required: true
      description: Up to 255 bytes, quoted or bare. It is kept as long as what it made.
      schema: { type: string }
    StatusStrategy:
      name: strategy
      in: query
      description: "`for-update` (the default), `cas` or `unique-index`."
      schema: { type: string }
    Limit: { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 1000, default: 50, x-go-type-skip-optional-pointer: false } }
    Cursor:
      name: cursor
      in: query
      description: The `next` of the page before.
      schema: { type: string }
  headers:
    Idempotent-Replayed:
      description: "`true` when the key had been used for this request already."
      schema: { type: string, enum: ["true"] }
    Shop-Strategy:
      description: The strategy that served the call.
      schema: { type: string }
  responses:
    Stepped:
      description: The order after the step. Repeating a step changes nothing, and a repeat that asks for something else is a 409.
      headers:
        Shop-Strategy: { $ref: "#/components/headers/Shop-Strategy" }
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Order" }
    Problem409:
      description: "`out_of_stock`, `limit_exceeded`, `not_on_sale`, `total_changed`, `invalid_transition`, `wrong_amount`, `already_exists` or `stale`."
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
    Problem410:
      description: "`cursor_expired`: the events after it were pruned, or a backup was restored."
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
    Problem422:
      description: "`unknown_sku`, `idempotency_mismatch`, `not_shippable` or `wrong_code`."
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
    Problem429:
      description: "`too_soon`, with `Retry-After`."
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
    Problem:
      description: |
        400 `invalid_request`, 401 `unauthorized`, 403 `forbidden`, 404 `not_found`, 405 `method_not_allowed`, 413 `too_large`,
        500 `internal`, 501 `not_configured`, or 503 `busy` or `unavailable` with `Retry-After`.
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
  schemas:
    Next:
      type: string
      nullable: true
      description: The cursor of the next page, or null on the last.
      x-go-type-skip-optional-pointer: false
    Problem:
      type: object
      required: [title, status, code, detail]
      properties:
        title: { type: string }
        status: { type: integer }
        code: { $ref: "#/components/schemas/ErrorCode" }
        detail: { type: string, description: What to do. }
        field: { type: string, description: The input at fault., example: "lines[2].quantity" }
        lines:
          type: array
          description: With `out_of_stock`, every line that is short.
          items: { $ref: "#/components/schemas/Shortage" }
        needs_refund: { type: boolean, description: The payment was refused and must be returned. }
        total: { type: integer, format: int64, description: "With `total_changed`, the total at today's prices.", x-go-type-skip-optional-pointer: false }
    ErrorCode:
      type: string
      example: out_of_stock
      x-go-type: string
      enum:
        - invalid_request
        - unauthorized
        - forbidden
        - not_found
        - method_not_allowed
        - out_of_stock
        - limit_exceeded
        - not_on_sale
        - invalid_transition
        - wrong_amount
        - total_changed
        - already_exists
        - stale
        - cursor_expired
        - too_large
        - unknown_sku
        - idempotency_mismatch
        - not_shippable
        - wrong_code
        - too_soon
        - internal
        - not_configured
        - busy
        - unavailable
    Shortage:
      type: object
      required: [sku, requested, available]
      x-go-type: fault.Shortage
      x-go-type-import: { path: github.com/shop/shop/internal/fault }
      properties:
        sku: { type: string }
        requested: { type: integer, format: int64 }
        available: { type: integer, format: int64 }
    NewProduct:
      type: object
      additionalProperties: false
      required: [sku, name, price, stock]
      example: { sku: MUG-1, name: Enamel mug, price: 1400, stock: 10 }
      properties:
        sku: { type: string, minLength: 1, maxLength: 128, description: Compared exactly. }
        name: { type: string, minLength: 1, maxLength: 255 }
        price: { type: integer, format: int64, minimum: 0, maximum: 9007199254740991, x-go-type: "*int64" }
        stock: { type: integer, format: int64, minimum: 0, maximum: 1000000000000, x-go-type: "*int64" }
        group: { type: string, maxLength: 255, description: "Products of one group share a page, a limit and a start time. At most 2,048." }
        variant: { type: string, maxLength: 255, description: What sets it apart in its group. }
        position: { type: integer, format: int64, minimum: 0, description: Its place in the group. }
        description: { type: string, maxLength: 65535, description: Plain text. }
        picture: { type: string, maxLength: 2000, description: An https URL or a path on this site. }
        pictures: { type: array, maxItems: 20, items: { type: string, maxLength: 2000 }, description: "All its pictures in order. `picture`, if also given, must be the first.", x-go-type-skip-optional-pointer: false }
        hidden: { type: boolean, description: Hidden from the storefront. The API still lists and sells it. }
        low_stock: { type: integer, format: int64, minimum: 0, default: 5, description: Stock at or below this is low., x-go-type-skip-optional-pointer: false }
        limit_per_customer: { type: integer, format: int64, minimum: 1, nullable: true, description: "Counts pending, paid and shipped units.", x-go-type-skip-optional-pointer: false }
        sale_starts_at: { type: string, format: date-time, nullable: true, x-go-type-skip-optional-pointer: false }
        tracked: { type: boolean, default: true, description: "False for goods that nobody counts, which never run out.", x-go-type-skip-optional-pointer: false }
        expected_on: { type: string, format: date, description: When what is incoming should arrive., x-go-type: string }
        tax_class: { type: string, default: standard, maxLength: 32, description: Chooses among a zone's tax rates. }
    ProductEdit:
      type: object
      additionalProperties: false
      example: { price: 1200 }
      properties:
        tracked: { type: boolean, x-go-type-skip-optional-pointer: false }
        expected_on: { type: string, format: date, nullable: true, x-go-type: "nullable.Nullable[string]" }
        revision: { type: integer, format: int64, minimum: 1, description: "If given, the edit is refused as `stale` unless it is the product's.", x-go-type-skip-optional-pointer: false }
        name: { type: string, minLength: 1, maxLength: 255, x-go-type-skip-optional-pointer: false }
        price: { type: integer, format: int64, minimum: 0, maximum: 9007199254740991, x-go-type-skip-optional-pointer: false }
        group: { type: string, maxLength: 255, description: Empty takes it out of its group., x-go-type-skip-optional-pointer: false }
        variant: { type: string, maxLength: 255, x-go-type-skip-optional-pointer: false }
        position: { type: integer, format: int64, minimum: 0, x-go-type-skip-optional-pointer: false }
        description: { type: string, maxLength: 65535, x-go-type-skip-optional-pointer: false }
        picture: { type: string, maxLength: 2000, description: Replaces the first picture. Empty removes them all., x-go-type-skip-optional-pointer: false }
        pictures: { type: array, maxItems: 20, items: { type: string, maxLength: 2000 }, description: "Replaces all pictures. `picture`, if also given, must be the first.", x-go-type-skip-optional-pointer: false }
        hidden: { type: boolean, x-go-type-skip-optional-pointer: false }
        low_stock: { type: integer, format: int64, minimum: 0, x-go-type-skip-optional-pointer: false }
        limit_per_customer: { type: integer, format: int64, minimum: 1, nullable: true, description: Null lifts the limit., x-go-type: "nullable.Nullable[int64]", x-go-type-import: { path: github.com/oapi-codegen/nullable } }
        sale_starts_at: { type: string, format: date-time, nullable: true, description: Null puts it on sale now., x-go-type: "nullable.Nullable[time.Time]" }
        tax_class: { type: string, maxLength: 32, x-go-type-skip-optional-pointer: false }
    Product:
      type: object
      required: [sku, name, price, tax_class, stock, short, committed, on_hand, incoming, locations, tracked, expected_on, version, revision, group, variant, position, description, picture, pictures, hidden, low_stock, limit_per_customer, sale_starts_at]
      properties:
        sku: { type: string }
        name: { type: string }
        price: { type: integer, format: int64 }
        stock: { type: integer, format: int64, description: "What can still be sold: `on_hand + incoming - committed`, or 0." }
        short: { type: integer, format: int64, description: How far that sum is below zero. Always 0 if not tracked. }
        committed: { type: integer, format: int64, description: What pending and paid orders hold. }
        on_hand: { type: integer, format: int64, description: What is on the shelves of all locations. }
        locations: { type: array, items: { $ref: "#/components/schemas/LocationStock" }, description: "`main`, and each other location that has had it." }
        incoming: { type: integer, format: int64, description: What may be sold before it arrives. }
        expected_on: { type: string, format: date, nullable: true, x-go-type: string, x-go-type-skip-optional-pointer: false }
        tracked: { type: boolean, description: "If false, it can be ordered whatever `stock` says." }
        version: { type: integer, format: int64, description: Raised by every write. }
        revision: { type: integer, format: int64, description: "Raised by edits, not by sales." }
        group: { type: string, description: Empty if it has none. }
        variant: { type: string }
        position: { type: integer, format: int64 }
        description: { type: string }
        picture: { type: string, description: "The first of `pictures`, or empty." }
        pictures: { type: array, items: { type: string } }
        hidden: { type: boolean }
        low_stock: { type: integer, format: int64 }
        limit_per_customer: { type: integer, format: int64, nullable: true, x-go-type-skip-optional-pointer: false }
        sale_starts_at: { type: string, format: date-time, nullable: true, x-go-type-skip-optional-pointer: false }
        tax_class: { type: string }
    ProductList:
      type: object
      required: [items, next]
      properties:
        items: { type: array, items: { $ref: "#/components/schemas/Product" } }
        next: { $ref: "#/components/schemas/Next" }
    NewAdjustment:
      type: object
      additionalProperties: false
      example: { delta: 24, reason: Delivery }
      properties:
        delta: { type: integer, format: int64, description: The change to what is on hand. It or `incoming` must not be 0. }
        incoming: { type: integer, format: int64, description: The change to what is incoming. }
        location: { type: string, default: main }
        reason: { type: string, maxLength: 255, description: Required unless `incoming` is given. }
    Adjustment:
      type: object
      required: [sku, delta, incoming, location, reason, stock_after, created_at]
      properties:
        incoming: { type: integer, format: int64 }
        location: { type: string }
        sku: { type: string }
        delta: { type: integer, format: int64 }
        reason: { type: string }
        stock_after: { type: integer, format: int64 }
        created_at: { type: string, format: date-time }
    Location:
      type: object
      additionalProperties: false
      required: [code, name]
      example: { code: berlin, name: Berlin warehouse }
      properties:
        code: { type: string, minLength: 1, maxLength: 64, description: Compared exactly. }
        name: { type: string, minLength: 1, maxLength: 255 }
    LocationList:
      type: object
      required: [items, next]
      properties:
        items: { type: array, items: { $ref: "#/components/schemas/Location" } }
        next: { $ref: "#/components/schemas/Next" }
    LocationStock:
      type: object
      required: [location, on_hand]
      properties:
        location: { type: string }
        on_hand: { type: integer, format: int64 }
    NewTransfer:
      type: object
      additionalProperties: false
      required: [sku, quantity, from, to]
      example: { sku: MUG-1, quantity: 4, from: main, to: berlin }
      properties:
        sku: { type: string }
        quantity: { type: integer, format: int64, minimum: 1 }
        from: { type: string }
        to: { type: string }
    Transfer:
      type: object
      required: [sku, quantity, from, to, created_at]
      properties:
        sku: { type: string }
        quantity: { type: integer, format: int64 }
        from: { type: string }
        to: { type: string }
        created_at: { type: string, format: date-time }
    NewCount:
      type: object
      additionalProperties: false
      required: [counts]
      example: { counts: [{ sku: MUG-1, on_hand: 30 }] }
      properties:
        location: { type: string, default: main, x-go-type-skip-optional-pointer: false }
        as_of: { type: string, format: date-time, description: "When the units were counted: by default now, and at most 7 days ago.", x-go-type: "nullable.Nullable[time.Time]" }
        reason: { type: string, maxLength: 255 }
        counts: { type: array, minItems: 1, maxItems: 10000, items: { $ref: "#/components/schemas/ProductCount" } }
    ProductCount:
      type: object
      additionalProperties: false
      required: [sku, on_hand]
      properties:
        sku: { type: string, description: Each at most once. }
        on_hand: { type: integer, format: int64, minimum: 0, description: Committed units included., x-go-type: "*int64" }
    CountResults:
      type: object
      required: [items]
      properties:
        items: { type: array, items: { $ref: "#/components/schemas/CountResult" } }
    CountResult:
      type: object
      required: [sku, result, on_hand, stock, short]
      description: The quantities are the product's, over all locations, after the count.
      properties:
        sku: { type: string }
        result: { type: string, enum: [set, unchanged, unknown_sku, stale], description: "`stale` means that a later count exists." }
        on_hand: { type: integer, format: int64 }
        stock: { type: integer, format: int64 }
        short: { type: integer, format: int64 }
    Movement:
      type: object
      required: [id, kind, delta, committed_delta, on_hand_delta, incoming_delta, stock_after, created_at]
      properties:
        id: { type: string, description: Unique among the product's movements. }
        kind: { type: string, enum: [opening, adjustment, count, sale, release, shipment, return, transfer, tracking] }
        delta: { type: integer, format: int64, description: The change to `stock`. }
        committed_delta: { type: integer, format: int64, description: The change to `committed`. }
        on_hand_delta: { type: integer, format: int64, description: The change to `on_hand`. }
        incoming_delta: { type: integer, format: int64, description: The change to `incoming`. }
        location: { type: string, description: "Where units arrived, left or were counted." }
        transferred: { type: integer, format: int64, description: The units that a transfer moved from `location` to `to`. }
        to: { type: string }
        stock_after: { type: integer, format: int64 }
        order_id: { type: string }
        reason: { type: string }
        actor: { type: string }
        created_at: { type: string, format: date-time }
    MovementList:
      type: object
      required: [items, next]
      properties:
        items: { type: array, items: { $ref: "#/components/schemas/Movement" } }
        next: { $ref: "#/components/schemas/Next" }
    NewOrder:
      type: object
      additionalProperties: false
      required: [customer, lines]
      example: { customer: c-1001, lines: [{ sku: MUG-1, quantity: 2 }] }
      properties:
        customer: { type: string, minLength: 1, maxLength: 255, description: Your own name for the buyer. Compared exactly. }
        lines:
          type: array
          minItems: 1
          maxItems: 2000
          description: Lines that repeat a SKU are added up.
          items: { $ref: "#/components/schemas/NewLine" }
        phone: { type: string, description: With its country code. Notices go to it. }
        email: { type: string, maxLength: 254 }
        ship_to: { $ref: "#/components/schemas/ShipTo" }
        reference: { type: string, maxLength: 255, description: Your own reference for the order. }
        hold_seconds: { type: integer, format: int64, minimum: 1, maximum: 604800, description: How long the stock is held for payment. The default is the shop's., x-go-type-skip-optional-pointer: false }
        expected_total: { type: integer, format: int64, minimum: 0, maximum: 9007199254740991, description: "The total that the buyer agreed to. Any other is refused as `total_changed`.", x-go-type-skip-optional-pointer: false }
        metadata: { $ref: "#/components/schemas/Metadata" }
        charges: { type: array, maxItems: 20, description: Needs an admin token., items: { $ref: "#/components/schemas/NewCharge" } }
        with_shipping_and_tax: { type: boolean, description: "Add the shipping and tax of the zone of `ship_to.country`. A shipping charge replaces the zone's." }
    OrderEdit:
      type: object
      additionalProperties: false
      example: { hold_seconds: 900 }
      properties:
        version: { type: integer, format: int64, minimum: 1, description: "If given, the edit is refused as `stale` unless it is the order's.", x-go-type-skip-optional-pointer: false }
        email: { type: string, maxLength: 254, x-go-type-skip-optional-pointer: false }
        phone: { type: string, x-go-type-skip-optional-pointer: false }
        ship_to: { allOf: [{ $ref: "#/components/schemas/ShipTo" }], description: Replaces all of it., x-go-type-skip-optional-pointer: false }
        reference: { type: string, maxLength: 255, x-go-type-skip-optional-pointer: false }
        metadata: { allOf: [{ $ref: "#/components/schemas/Metadata" }], description: Replaces all of it., x-go-type-skip-optional-pointer: false }
        hold_seconds: { type: integer, format: int64, minimum: 1, maximum: 604800, description: From now., x-go-type-skip-optional-pointer: false }
        lines:
          type: array
          minItems: 1
          maxItems: 2000
          description: All that the order is to have. A SKU that it has keeps its price, unless the line gives one.
          items: { $ref: "#/components/schemas/NewLine" }
          x-go-type-skip-optional-pointer: false
        charges:
          type: array
          maxItems: 20
          description: Replaces those that were given, and needs an admin token. The zone's shipping and tax are worked out again.
          items: { $ref: "#/components/schemas/NewCharge" }
          x-go-type-skip-optional-pointer: false
    Metadata:
      type: object
      description: Your own notes on the order. Keys and values together have at most 4,096 bytes.
      maxProperties: 50
      additionalProperties: { type: string }
      x-go-type: map[string]string
    ChargeKind:
      type: string
      enum: [shipping, fee, tax, discount]
    NewCharge:
      type: object
      additionalProperties: false
      required: [kind, amount]
      properties:
        kind: { $ref: "#/components/schemas/ChargeKind" }
        name: { type: string, maxLength: 255 }
        amount: { type: integer, format: int64, description: Negative for a discount., x-go-type: "*int64" }
    NewLine:
      type: object
      additionalProperties: false
      required: [sku, quantity]
      properties:
        sku: { type: string, minLength: 1, maxLength: 128 }
        quantity: { type: integer, format: int64, minimum: 1, maximum: 1000000 }
        price: { type: integer, format: int64, minimum: 0, maximum: 9007199254740991, description: "Of one unit, in place of the product's. Needs an admin token.", x-go-type-skip-optional-pointer: false }
    ShipTo:
      type: object
      additionalProperties: false
      properties:
        name: { type: string, maxLength: 255 }
        address: { type: string, maxLength: 1000, description: "May hold line breaks. If any of the parts below is given, it is their text." }
        line1: { type: string, maxLength: 255 }
        line2: { type: string, maxLength: 255 }
        city: { type: string, maxLength: 100 }
        region: { type: string, maxLength: 100 }
        postcode: { type: string, maxLength: 20 }
        country: { type: string, description: "Two letters, by ISO 3166.", example: DE }
    Status:
      type: string
      enum: [pending, paid, shipped, refunded, cancelled, expired]
    Order:
      type: object
      required: [id, number, version, status, customer, currency, lines, charges, tax, total, paid, refunded, payments, shipments, refunds, metadata, created_at, expires_at, needs_refund, double_payment]
      properties:
        id: { type: string }
        number: { type: string, description: "Short, for people. It gives no access to the order.", example: 7K3QX-9FM2A }
        version: { type: integer, format: int64, description: Raised by each entry of its history. }
        currency: { type: string, example: EUR }
        charges: { type: array, description: "`total` is the lines plus these.", items: { $ref: "#/components/schemas/Charge" } }
        tax: { type: integer, format: int64, description: "Within `total`, whether the prices include it or a charge adds it." }
        paid: { type: integer, format: int64, description: The sum of `payments`. }
        refunded: { type: integer, format: int64, description: The sum of `refunds`. }
        payments: { type: array, items: { $ref: "#/components/schemas/PaymentRecord" } }
        shipments: { type: array, items: { $ref: "#/components/schemas/Shipment" } }
        refunds: { type: array, items: { $ref: "#/components/schemas/RefundRecord" } }
        metadata: { $ref: "#/components/schemas/Metadata" }
        status: { $ref: "#/components/schemas/Status" }
        customer: { type: string }
        lines: { type: array, items: { $ref: "#/components/schemas/Line" } }
        total: { type: integer, format: int64 }
        phone: { type: string }
        email: { type: string }
        ship_to: { $ref: "#/components/schemas/ShipTo" }
        reference: { type: string }
        created_at: { type: string, format: date-time }
        expires_at: { type: string, format: date-time, nullable: true, description: The end of the hold. Null once the order is not pending., x-go-type-skip-optional-pointer: false }
        needs_refund: { type: boolean, description: A payment came when the order could no longer be filled. }
        double_payment: { type: boolean, description: Payments came under more than one reference. }
        wrong_payment: { type: boolean, description: A payment came whose amount is not the total. Left out when false. }
    Line:
      type: object
      required: [sku, quantity, price, shipped, cancelled, returned]
      properties:
        sku: { type: string, x-order: 1 }
        quantity: { type: integer, format: int64, x-order: 2 }
        price: { type: integer, format: int64, description: "Of one unit, at the moment of sale.", x-order: 3 }
        shipped: { type: integer, format: int64, x-order: 4 }
        cancelled: { type: integer, format: int64, description: Units that a refund cancelled., x-order: 5 }
        returned: { type: integer, format: int64, x-order: 6 }
        preorder: { type: boolean, description: Some of it had not arrived when it was sold., x-order: 7 }
        expected_on: { type: string, format: date, description: When it was then expected., x-go-type: string, x-order: 8 }
    Charge:
      type: object
      required: [kind, name, amount]
      properties:
        kind: { $ref: "#/components/schemas/ChargeKind" }
        name: { type: string }
        amount: { type: integer, format: int64 }
    Units:
      type: object
      additionalProperties: false
      required: [sku, quantity]
      properties:
        sku: { type: string, x-order: 1 }
        quantity: { type: integer, format: int64, minimum: 1, x-order: 2 }
    Return:
      type: object
      additionalProperties: false
      required: [sku, quantity, restock]
      properties:
        sku: { type: string }
        quantity: { type: integer, format: int64, minimum: 1 }
        restock: { type: boolean, description: Whether the units go back on sale., x-go-type: "*bool" }
        location: { type: string, description: Where they are restocked. The default is `main`. }
    NewShipment:
      type: object
      additionalProperties: false
      example: { carrier: DHL, tracking: "00340434161094015902" }
      properties:
        lines: { type: array, maxItems: 2000, description: The default is all that waits., items: { $ref: "#/components/schemas/Units" } }
        location: { type: string, default: main }
        carrier: { type: string, maxLength: 255 }
        tracking: { type: string, maxLength: 255 }
    NewRefund:
      type: object
      additionalProperties: false
      example: { amount: 100, reason: Late delivery }
      properties:
        cancel: { type: array, maxItems: 2000, description: Units that have not been shipped., items: { $ref: "#/components/schemas/Units" } }
        return: { type: array, maxItems: 2000, description: Units that have., items: { $ref: "#/components/schemas/Return" } }
        amount: { type: integer, format: int64, minimum: 0, description: "The default is those units' share of the total, or what is left of it.", x-go-type-skip-optional-pointer: false }
        reason: { type: string, maxLength: 255 }
    PaymentRecord:
      type: object
      required: [version, amount, created_at]
      properties:
        version: { type: integer, format: int64, description: "Of the order, after it." }
        amount: { type: integer, format: int64 }
        reference: { type: string }
        extra: { type: boolean, description: "It is a second payment or of a wrong amount, and does not pay for the order." }
        created_at: { type: string, format: date-time }
    Shipment:
      type: object
      required: [version, lines, location, created_at]
      properties:
        version: { type: integer, format: int64, description: "Of the order, after it." }
        lines: { type: array, items: { $ref: "#/components/schemas/Units" } }
        location: { type: string }
        carrier: { type: string }
        tracking: { type: string }
        created_at: { type: string, format: date-time }
    RefundRecord:
      type: object
      required: [version, cancel, return, amount, tax, created_at]
      properties:
        version: { type: integer, format: int64, description: "Of the order, after it." }
        cancel: { type: array, items: { $ref: "#/components/schemas/Units" } }
        return: { type: array, items: { $ref: "#/components/schemas/Return" } }
        amount: { type: integer, format: int64 }
        tax: { type: integer, format: int64, description: Within `amount`. }
        reason: { type: string }
        reference: { type: string, description: "The payment provider's, if the refund was made there." }
        extra: { type: boolean, description: It returned the extra payments. }
        created_at: { type: string, format: date-time }
    OrderList:
      type: object
      required: [items, next]
      properties:
        items: { type: array, items: { $ref: "#/components/schemas/Order" } }
        next: { $ref: "#/components/schemas/Next" }
    Payment:
      type: object
      example: { reference: pay-1001 }
      additionalProperties: false
      properties:
        reference: { type: string, maxLength: 255, description: The payment provider's id for it. }
        amount: { type: integer, format: int64, description: "If given, it must be the order's total.", x-go-type-skip-optional-pointer: false }
    NewErasure:
      type: object
      description: Give one of the two.
      example: { customer: c-2 }
      additionalProperties: false
      properties:
        order: { type: string, description: The id of any of the buyer's orders. }
        customer: { type: string, maxLength: 255, description: Exactly as their orders have it. }
    Erasure:
      type: object
      required: [orders]
      properties:
        orders: { type: integer, format: int64, description: How many orders this call erased. }
    Refund:
      type: object
      example: { restock: false }
      additionalProperties: false
      properties:
        restock: { type: boolean, description: The shipped goods came back. }
    Event:
      type: object
      required: [kind, created_at]
      properties:
        kind:
          type: string
          enum: [placed, edited, erased, paid, partly_shipped, shipped, partly_refunded, refunded, cancelled, expired, needs_refund, double_payment, wrong_payment, payment_named, payment_settled, refund_failed, withdrawal_requested, withdrawal_closed]
        reference: { type: string, description: Of a payment. }
        amount: { type: integer, format: int64, description: Of a wrong payment or a failed refund., x-go-type-skip-optional-pointer: false }
        edited: { type: array, description: The fields that an edit changed., items: { type: string } }
        restocked: { type: boolean, description: The refund put shipped goods back on sale. }
        actor: { type: string, description: Who asked for it. }
        created_at: { type: string, format: date-time }
    EventList:
      type: object
      required: [items, next]
      properties:
        items: { type: array, items: { $ref: "#/components/schemas/Event" } }
        next: { $ref: "#/components/schemas/Next" }
    OrderEventType:
      type: string
      x-go-type: string
      enum:
        - order.placed
        - order.paid
        - order.shipped
        - order.refunded
        - order.cancelled
        - order.expired
        - order.needs_refund
        - order.double_payment
        - order.wrong_payment
        - order.payment_named
        - order.payment_settled
        - order.withdrawal_requested
        - order.withdrawal_closed
        - order.refund_failed
        - order.edited
        - order.erased
        - order.partly_shipped
        - order.partly_refunded
    StockChangeType: { type: string, x-go-type: string, enum: [product.stock_changed] }
    StockAlertType: { type: string, x-go-type: string, enum: [product.low_stock, product.out_of_stock, product.back_in_stock] }
    EventType:
      type: string
      x-go-type: string
      oneOf:
        - $ref: "#/components/schemas/OrderEventType"
        - $ref: "#/components/schemas/StockChangeType"
        - $ref: "#/components/schemas/StockAlertType"
    OrderEvent:
      type: object
      required: [type, timestamp, version, data]
      properties:
        type: { $ref: "#/components/schemas/OrderEventType" }
        timestamp: { type: string, format: date-time }
        version: { type: integer, format: int64 }
        payment_reference: { type: string, description: On the events of a payment that has one. }
        data: { $ref: "#/components/schemas/Order" }
    StockChange:
      type: object
      required: [type, timestamp, version, data]
      example:
        type: product.stock_changed
        timestamp: "2030-01-31T09:00:00.123456Z"
        version: 9
        data: { sku: MUG-1, stock: 1, committed: 6, on_hand: 7, short: 0, incoming: 0, tracked: true, locations: [{ location: main, on_hand: 7 }] }
      properties:
        type: { $ref: "#/components/schemas/StockChangeType" }
        timestamp: { type: string, format: date-time }
        version: { type: integer, format: int64 }
        data: { $ref: "#/components/schemas/Quantities" }
    StockAlert:
      type: object
      required: [type, timestamp, version, data]
      example: { type: product.back_in_stock, timestamp: "2030-01-31T09:00:00.123456Z", version: 9, data: { sku: MUG-1, stock: 1, committed: 6, on_hand: 7 } }
      properties:
        type: { $ref: "#/components/schemas/StockAlertType" }
        timestamp: { type: string, format: date-time }
        version: { type: integer, format: int64 }
        data: { $ref: "#/components/schemas/StockLevel" }
    StockLevel:
      type: object
      required: [sku, stock, committed, on_hand]
      properties:
        sku: { type: string }
        stock: { type: integer, format: int64 }
        committed: { type: integer, format: int64 }
        on_hand: { type: integer, format: int64 }
    Quantities:
      allOf:
        - $ref: "#/components/schemas/StockLevel"
        - type: object
          required: [short, incoming, tracked]
          properties:
            short: { type: integer, format: int64 }
            incoming: { type: integer, format: int64 }
            tracked: { type: boolean }
            locations: { type: array, items: { $ref: "#/components/schemas/LocationStock" }, description: "All of them, if any changed. A sale changes none." }
    WebhookBody:
      description: What a webhook posts. Its `type` says which of these it is.
      x-go-type: jsontext.Value
      x-go-type-import: { path: github.com/go-json-experiment/json/jsontext }
      oneOf:
        - $ref: "#/components/schemas/OrderEvent"
        - $ref: "#/components/schemas/StockChange"
        - $ref: "#/components/schemas/StockAlert"
    FeedItem:
      x-go-type: jsontext.Value
      allOf:
        - type: object
          required: [id]
          properties:
            id: { type: string, description: The `webhook-id` of its webhook. }
        - $ref: "#/components/schemas/WebhookBody"
    FeedPage:
      type: object
      required: [items, next, more]
      properties:
        items: { type: array, items: { $ref: "#/components/schemas/FeedItem" } }
        next: { type: string, description: "Never null: poll with it." }
        more: { type: boolean, description: "The feed goes on, so ask again at once. A page can be short, or with `type` empty, and still have more." }
    NewQuote:
      type: object
      additionalProperties: false
      required: [lines]
      example: { lines: [{ sku: MUG-1, quantity: 2 }], ship_to: { country: DE } }
      properties:
        lines: { type: array, minItems: 1, maxItems: 2000, items: { $ref: "#/components/schemas/NewLine" } }
        ship_to: { $ref: "#/components/schemas/ShipTo" }
    Quote:
      type: object
      required: [currency, lines, charges, tax, total]
      properties:
        currency: { type: string }
        lines: { type: array, items: { $ref: "#/components/schemas/Line" } }
        charges: { type: array, items: { $ref: "#/components/schemas/Charge" } }
        tax: { type: integer, format: int64, description: "Within `total`, whether prices include it or a charge adds it." }
        total: { type: integer, format: int64 }
    Zone:
      type: object
      additionalProperties: false
      required: [name, countries, shipping]
      properties:
        name: { type: string, minLength: 1, maxLength: 60 }
        countries: { type: array, minItems: 1, description: "Two capital letters each, by ISO 3166. A country is in one zone at most.", items: { type: string } }
        shipping: { type: integer, format: int64, minimum: 0, description: For each order., x-go-type: "*int64" }
        free_above: { type: integer, format: int64, minimum: 1, description: Shipping is free if the goods come to this or more., x-go-type-skip-optional-pointer: false }
        tax_rates:
          type: object
          description: Percent by tax class, with up to four decimals. Unless it is empty it has `standard`, which also stands for any class that it lacks.
          maxProperties: 8
          additionalProperties: { type: string }
          x-go-type: map[string]string
    Settings:
      type: object
      required: [name, currency, language, hold_seconds, payment_instructions, payment_link, contact_email, contact_phone, contact_address, prices_include_tax, zones]
      properties:
        name: { type: string, minLength: 1, maxLength: 100 }
        currency: { type: string, description: It is fixed once there is an order. }
        language: { type: string, description: "Of what shoppers read, such as `en`, `de` or `zh`." }
        hold_seconds: { type: integer, format: int64, minimum: 1, maximum: 604800 }
        payment_instructions: { type: string, maxLength: 4000 }
        payment_link: { type: string, maxLength: 2000 }
        contact_email: { type: string, maxLength: 254 }
        contact_phone: { type: string, maxLength: 64 }
        contact_address: { type: string, maxLength: 500 }
        prices_include_tax: { type: boolean, description: "If so, shipping includes it too." }
        zones: { type: array, maxItems: 50, description: "All of them. With none, the shop ships anywhere, free and untaxed.", items: { $ref: "#/components/schemas/Zone" } }
    SettingsEdit:
      type: object
      additionalProperties: false
      example: { name: Corner Shop }
      properties:
        name: { type: string, minLength: 1, maxLength: 100, x-go-type-skip-optional-pointer: false }
        currency: { type: string, description: It is fixed once there is an order., x-go-type-skip-optional-pointer: false }
        language: { type: string, description: "Of what shoppers read, such as `en`, `de` or `zh`.", x-go-type-skip-optional-pointer: false }
        hold_seconds: { type: integer, format: int64, minimum: 1, maximum: 604800, x-go-type-skip-optional-pointer: false }
        payment_instructions: { type: string, maxLength: 4000, x-go-type-skip-optional-pointer: false }
        payment_link: { type: string, maxLength: 2000, x-go-type-skip-optional-pointer: false }
        contact_email: { type: string, maxLength: 254, x-go-type-skip-optional-pointer: false }
        contact_phone: { type: string, maxLength: 64, x-go-type-skip-optional-pointer: false }
        contact_address: { type: string, maxLength: 500, x-go-type-skip-optional-pointer: false }
        prices_include_tax: { type: boolean, description: "If so, shipping includes it too.", x-go-type-skip-optional-pointer: false }
        zones: { type: array, maxItems: 50, description: "All of them. With none, the shop ships anywhere, free and untaxed.", items: { $ref: "#/components/schemas/Zone" }, x-go-type-skip-optional-pointer: false }
        same_prices: { type: boolean, description: Accepts that a new `currency` converts no price. It is needed once there is a price. }
    FailedDelivery:
      type: object
      required: [id, channel, kind, state, attempts, problem, retryable, created_at, ended_at]
      properties:
        id: { type: string, description: "For a webhook, its event's." }
        channel: { type: string, x-go-type: string, enum: [webhook, code, notice, email] }
        kind: { type: string, description: "For a webhook, its event's type." }
        recipient: { type: string, description: "A phone, or for an email its order's id." }
        state: { type: string, x-go-type: string, enum: [failed, unknown], description: An `unknown` one may have arrived. }
        attempts: { type: integer, format: int64 }
        problem: { type: string, description: Why the last attempt failed. }
        retryable: { type: boolean, description: "False for a sign-in code, and for a text that is out of date." }
        created_at: { type: string, format: date-time }
        ended_at: { type: string, format: date-time }
    FailedDeliveryList:
      type: object
      required: [items, next]
      properties:
        items: { type: array, items: { $ref: "#/components/schemas/FailedDelivery" } }
        next: { $ref: "#/components/schemas/Next" }
    CodeRequest:
      type: object
      additionalProperties: false
      required: [phone]
      properties:
        phone: { type: string, example: "+44 7700 900123" }
    CodeSent:
      type: object
      required: [id, phone, expires_at]
      properties:
        id: { type: string, description: Of the message that carries the code. }
        phone: { type: string, description: In E.164. }
        expires_at: { type: string, format: date-time }
        code: { type: string, description: Only in a demo shop. }
    CodeAttempt:
      type: object
      additionalProperties: false
      required: [phone, code]
      properties:
        phone: { type: string, example: "+44 7700 900123" }
        code: { type: string }
    CodeVerified:
      type: object
      required: [phone]
      properties:
        phone: { type: string, description: In E.164. }
    Message:
      type: object
      required: [id, phone, kind, state, attempts, created_at]
      properties:
        id: { type: string }
        phone: { type: string }
        kind: { type: string, enum: [code, paid, shipped, refunded] }
        state:
          type: string
          enum: [queued, sending, sent, failed, unknown]
          description: "`sent` means that the provider took it. An `unknown` one may have gone out, and is not sent again by itself."
        attempts: { type: integer, format: int64 }
        problem: { type: string, description: Why the last attempt failed. }
        text: { type: string, description: "A code's text is shown only in a demo shop." }
        created_at: { type: string, format: date-time }
    MessageList:
      type: object
      required: [items, next]
      properties:
        items: { type: array, items: { $ref: "#/components/schemas/Message" } }
        next: { $ref: "#/components/schemas/Next" }
