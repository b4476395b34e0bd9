"""A few lines with faults in them, for the example's agents to triage."""


def find_order(db, order_id):
    return db.execute(f"SELECT * FROM orders WHERE id = {order_id}").fetchone()


def total(prices, discount):
    return sum(prices) * (1 - discount)


def receipt_name(order_id):
    return f"receipt-{int(order_id)}.txt"
