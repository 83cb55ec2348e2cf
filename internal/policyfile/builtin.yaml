# The mappings of the built-in profiles. REFERENCE_KEY stands for the provider's reference_key.

stripe:
  type: {value: status}
  reference: data.object.metadata["REFERENCE_KEY"] ?? data.object.payment_intent ?? data.object.id
  # An intent and its charges are one transaction.
  provider_id: data.object.payment_intent ?? data.object.id
  # A report may name only the charge.
  provider_alias: 'data.object.object == "charge" && data.object.payment_intent != nil ? data.object.id : data.object.latest_charge'
  amount_minor: data.object.amount
  currency: data.object.currency
  decimals: &stripe_decimals {ISK: 2, UGX: 2, MGA: 0}
  at: {from: created, layout: unix}
  events:
    - when: type == "payment_intent.succeeded"
      status: {value: succeeded}
      amount_minor: data.object.amount_received
    - when: type in ["charge.succeeded", "charge.captured"] && data.object.captured == true
      status: {value: succeeded}
      amount_minor: data.object.amount_captured ?? data.object.amount
    - when: type == "charge.succeeded" && data.object.captured != true
      status: {value: pending}
    - when: type == "charge.refunded" && data.object.refunded == true
      status: {value: reversed}
    - status:
        from: type
        values:
          payment_intent.processing: pending
          payment_intent.requires_action: pending
          payment_intent.amount_capturable_updated: pending
          payment_intent.payment_failed: failed
          payment_intent.canceled: failed
          charge.pending: pending
          charge.failed: failed
          charge.expired: failed
        otherwise: skip
    - when: type in ["refund.created", "refund.updated", "refund.failed", "charge.refund.updated"]
      operation: {value: refund}
      reference: data.object.metadata["REFERENCE_KEY"] ?? data.object.id
      provider_id: data.object.id
      status:
        from: data.object.status
        values: {pending: pending, requires_action: pending, succeeded: succeeded, failed: failed, canceled: failed}
    - when: type == "charge.refunded" && data.object.refunded != true
      type: {value: notice}
      note: {value: refunded in part}
      amount_minor: data.object.amount_refunded
    - when: type startsWith "charge.dispute."
      type: {value: notice}
      note: type + " " + text(data.object.status)
      reference: data.object.payment_intent ?? data.object.charge
      provider_id: data.object.id
    # A dispute has metadata of its own, so it finds its payment by id.
    - type: {value: notice}
      category:
        from: type
        values: {charge.dispute.funds_withdrawn: chargeback, charge.dispute.funds_reinstated: chargeback_reversal}
        otherwise: skip
      reference: nil
      provider_id: data.object.payment_intent ?? data.object.charge
      line: data.object.id
    - when: type == "payout.paid"
      type: {value: batch}
      batch: data.object.id
      line: data.object.id
      at: {from: 'data.object.arrival_date ?? created', layout: unix}
    # Stripe's payouts go to our own bank. Our books make no attempt for them.
    - when: type startsWith "payout."
      type: {value: notice}
      operation: {value: payout}
      note: type

stripe-intent:
  each: 'object == "payment_intent" ? [$env] : data'
  reference: $item.metadata["REFERENCE_KEY"] ?? $item.id
  provider_id: $item.id
  provider_alias: $item.latest_charge.id ?? $item.latest_charge
  status:
    from: '$item.status == "requires_payment_method" && $item.last_payment_error != nil ? "declined" : $item.status'
    values:
      succeeded: succeeded
      canceled: failed
      declined: failed
      processing: pending
      requires_action: pending
      requires_capture: pending
      requires_confirmation: pending
      requires_payment_method: pending
  amount_minor: '$item.status == "succeeded" ? $item.amount_received : $item.amount'
  currency: $item.currency
  decimals: *stripe_decimals

adyen:
  each: map(notificationItems, .NotificationRequestItem)
  type: {value: status}
  reference: $item.merchantReference
  # A capture or cancellation has an id of its own, and is no second charge.
  provider_id: 'text($item.originalReference) != "" ? $item.originalReference : $item.pspReference'
  amount_minor: $item.amount.value
  currency: $item.amount.currency
  decimals: {CLP: 2, CVE: 0, IDR: 0, ISK: 2}
  at: $item.eventDate
  events:
    - status:
        from: &adyen_result text($item.eventCode) + " " + text($item.success)
        values:
          AUTHORISATION true: succeeded
          AUTHORISATION false: failed
          CAPTURE true: succeeded
          CAPTURE_FAILED true: failed
          OFFER_CLOSED true: failed
          CANCELLATION true: reversed
          CANCEL_OR_REFUND true: reversed
          TECHNICAL_CANCEL true: reversed
          EXPIRE true: reversed
        otherwise: skip
      # Captures add up, and a cancellation or expiry ends only what they have not taken.
      capture_id: '$item.eventCode in ["CAPTURE", "CAPTURE_FAILED", "CANCELLATION", "TECHNICAL_CANCEL", "EXPIRE"] ? $item.pspReference : nil'
    - operation: {value: refund}
      # A refund that was given no reference of its own comes with its payment's.
      original_reference: $item.merchantReference
      provider_id: $item.pspReference
      status:
        from: *adyen_result
        values: {REFUND true: succeeded, REFUND false: failed, REFUND_FAILED true: reversed, REFUNDED_REVERSED true: reversed}
        otherwise: skip
    # A refused capture leaves the payment as it was.
    - when: text($item.merchantReference) != ""
      type: {value: notice}
      note:
        from: *adyen_result
        values:
          CAPTURE false: CAPTURE refused
          CHARGEBACK true: CHARGEBACK
          CHARGEBACK_REVERSED true: CHARGEBACK_REVERSED
          SECOND_CHARGEBACK true: SECOND_CHARGEBACK
        otherwise: skip
      category: '$item.eventCode == "CAPTURE" ? nil : $item.eventCode == "CHARGEBACK_REVERSED" ? "chargeback_reversal" : "chargeback"'
      line: $item.pspReference

kwikpaisa:
  type: {value: status}
  operation: 'event startsWith "payout." ? "payout" : "payment"'
  reference: data.payout_order_id ?? data.order_id
  status:
    from: event
    values:
      payment.success: succeeded
      payment.failed: failed
      payment.processing: pending
      payment.expired: failed
      payout.success: succeeded
      payout.failed: failed
      payout.processing: pending
      payout.reversed: reversed
  amount: 'data.currency != nil ? data.amount : nil'
  currency: data.currency
  utr: data.utr ?? data.rrn_number

kwikpaisa-order:
  type: {value: status}
  reference: return_data.order_id
  provider_id: return_data.kwikX_order_id
  status:
    from: return_data.order_status
    values:
      PAID: succeeded
      SUCCESS: succeeded
      PROCESSING: pending
      PENDING: pending
      QUEUED: pending
      UN_PAID: pending
      FAILED: failed
      EXPIRED: failed
      REVERSED: reversed
  amount: return_data.order_amount
  currency: return_data.currency
  utr: return_data.utr ?? return_data.rrn_number

# Nothing in the callback can be verified, so only the order's number and the fact of the call are kept.
tilopay:
  type: {value: notice}
  reference: 'text(orderNumber) matches "^PFC[0-9]+-." ? split(orderNumber, "-", 2)[1] : orderNumber'
  note: '"callback " + text(tpt) + " " + text(code)'
