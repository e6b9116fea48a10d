// Keeps orders by key, queries them with SQL, and looks into their history. Usage: orders DIRECTORY
#include <lechwe/lechwe.h>

#include <iostream>

using lechwe::Col;
using lechwe::Decimal;

namespace {

void Print(const char* title, lechwe::Rows rows) {
  std::cout << title << '\n';
  for (const lechwe::Row& row : rows) {
    for (size_t column = 0; column < row.size(); ++column) std::cout << "  " << row[column].ToString();
    std::cout << '\n';
  }
}

void Run(const char* directory) {
  lechwe::Database db = lechwe::Database::Open(directory);
  db.Sql(R"(CREATE TABLE orders (
              customer VARCHAR(20), number INT, total DECIMAL(10, 2), status VARCHAR(10) DEFAULT 'new'
            ) PRIMARY KEY (customer, number))");
  const lechwe::Table orders = db.OpenTable("orders");

  // A batch is one commit, but its rows fail one by one.
  lechwe::WriteBatch batch = orders.NewBatch();
  batch.Insert().SetKey({"ada", 1}).Set("total", Decimal{1250, 2});
  batch.Insert().SetKey({"ada", 2}).Set("total", 80);
  batch.Insert().SetKey({"bo", 1}).Set("total", "5.99");
  batch.Insert().SetKey({"ada", 1}).Set("total", 0);
  const lechwe::WriteResult written = orders.Write(batch);
  std::cout << "Inserted " << written.applied << " orders\n";
  for (const lechwe::RowError& error : written.errors) {
    std::cout << "Row " << error.row << " failed: " << error.message << '\n';
  }

  orders.Update({{"customer", "ada"}, {"number", 1}, {"status", "shipped"}});
  orders.Upsert({{"customer", "cy"}, {"number", 1}, {"total", 20}});
  orders.Delete({"bo", 1});

  lechwe::Row row;
  if (orders.Get({"ada", 1}, row)) std::cout << "Order 1 is " << row.Get<std::string_view>("status") << '\n';
  if (orders.Get({"ada", 1}, row, written.time)) std::cout << "It was " << row["status"].ToString() << '\n';

  Print("Ada's large orders:",
        orders.Scan({.where = {Col("total") > 50}, .prefix = {"ada"}, .ordered = true}));
  Print("Changes:",
        orders.Diff(written.time, db.Now(), {.columns = {"customer", "number"}, .ordered = true}));
  Print("Totals:",
        db.Sql("SELECT customer, sum(total) FROM orders WHERE total >= ? GROUP BY customer ORDER BY customer",
               10));
  db.Close();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "Usage: orders DIRECTORY\n";
    return 2;
  }
  try {
    Run(argv[1]);
  } catch (const lechwe::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
