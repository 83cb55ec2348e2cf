# The policy for every case here.
providers:
  acme:
    bank_text: [ACME PAY]
  priced:
    fees:
      - {until: 2026-11-09, currency: USD, percent: 2.9, fixed: "0.30", tax: 13}
      - {from: 2026-11-10, percent: 2}
      - {method: amex, percent: 3.5}
