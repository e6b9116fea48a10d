"""A table of orders: made from a DataFrame, changed by key, queried, and read as it was.

Run it with a directory for the database:  python orders.py shop
It needs pandas and pyarrow.
"""

import sys
from datetime import date
from decimal import Decimal

import lechwe
import pandas


def main(directory: str) -> None:
    frame = pandas.DataFrame(
        {
            "id": [1, 2, 3],
            "city": ["Oslo", "Lima", "Oslo"],
            "day": [date(2024, 3, 1), date(2024, 3, 1), date(2024, 3, 2)],
            "total": [Decimal("120.50"), Decimal("7.25"), Decimal("30.00")],
        }
    )
    with lechwe.open(directory) as db:
        db.sql("DROP TABLE IF EXISTS orders")
        orders = db.create_table("orders", frame, key="id")
        before = db.now()

        # Each call is durable when it returns.
        orders.insert({"id": 4, "city": "Pune", "day": date(2024, 3, 3), "total": Decimal("18.00")})
        orders.update({"id": 2, "total": Decimal("9.00")})
        orders.delete(3)
        print("Order 2:", orders.get(2))

        # Rows fail one by one.
        try:
            orders.insert([{"id": 1, "city": "Rome"}, {"id": 5, "city": "Oslo", "total": 4}])
        except lechwe.WriteError as error:
            print("Failed:", [(row.row, row.kind) for row in error.errors], "applied:", error.result.applied)

        query = "SELECT city, sum(total) FROM orders WHERE total > ? GROUP BY city ORDER BY city"
        for city, total in db.sql(query, [1]):
            print("Sales:", city, total)

        print(orders.scan(["id", "city"], where=[("total", ">=", 10)], ordered=True).to_pandas())

        print("Then:", orders.scan(["id"], as_of=before, ordered=True).fetchall())
        print("Changed:", orders.diff(before, columns=["id"], ordered=True).fetchall())


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "shop")
