// Writes the tables of the Star Schema Benchmark (O'Neil, O'Neil and Chen, revision 3) as .tbl files. Where
// the paper defers to TPC-H, so does this. One scale always gives the same bytes.
#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <format>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "base/seeded_random.h"

namespace lechwe {
namespace {

using Words = std::vector<std::string_view>;

struct Nation {
  std::string_view name;
  std::string_view region;
};

constexpr std::array<Nation, 25> kNations = {{
    {"ALGERIA", "AFRICA"},
    {"ARGENTINA", "AMERICA"},
    {"BRAZIL", "AMERICA"},
    {"CANADA", "AMERICA"},
    {"EGYPT", "MIDDLE EAST"},
    {"ETHIOPIA", "AFRICA"},
    {"FRANCE", "EUROPE"},
    {"GERMANY", "EUROPE"},
    {"INDIA", "ASIA"},
    {"INDONESIA", "ASIA"},
    {"IRAN", "MIDDLE EAST"},
    {"IRAQ", "MIDDLE EAST"},
    {"JAPAN", "ASIA"},
    {"JORDAN", "MIDDLE EAST"},
    {"KENYA", "AFRICA"},
    {"MOROCCO", "AFRICA"},
    {"MOZAMBIQUE", "AFRICA"},
    {"PERU", "AMERICA"},
    {"CHINA", "ASIA"},
    {"ROMANIA", "EUROPE"},
    {"SAUDI ARABIA", "MIDDLE EAST"},
    {"VIETNAM", "ASIA"},
    {"RUSSIA", "EUROPE"},
    {"UNITED KINGDOM", "EUROPE"},
    {"UNITED STATES", "AMERICA"},
}};

constexpr std::string_view kColors =
    "almond antique aquamarine azure beige bisque black blanched blue blush brown burlywood burnished "
    "chartreuse chiffon chocolate coral cornflower cornsilk cream cyan dark deep dim dodger drab firebrick "
    "floral forest frosted gainsboro ghost goldenrod green grey honeydew hot indian ivory khaki lace "
    "lavender lawn lemon light lime linen magenta maroon medium metallic midnight mint misty moccasin "
    "navajo navy olive orange orchid pale papaya peach peru pink plum powder puff purple red rose rosy "
    "royal saddle salmon sandy seashell sienna sky slate smoke snow spring steel tan thistle tomato "
    "turquoise violet wheat white yellow";

constexpr std::chrono::sys_days kFirstDay = std::chrono::year(1992) / 1 / 1;
constexpr int kDays = 2556;
constexpr int kOrderDays = 2406;  // Up to 1998-08-02.

struct Sizes {
  explicit Sizes(double scale)
      : orders(std::llround(1'500'000 * scale)),
        customers(std::llround(30'000 * scale)),
        suppliers(std::llround(2'000 * scale)),
        parts(std::llround(200'000 * (scale < 1 ? scale : std::floor(1 + std::log2(scale))))) {}

  int64_t orders;
  int64_t customers;
  int64_t suppliers;
  int64_t parts;
};

class Dice {
 public:
  explicit Dice(uint64_t seed) : random_(seed) {}

  // Uniform, both ends included.
  int64_t Roll(int64_t least, int64_t most) {
    return least + static_cast<int64_t>(UInt128{random_.Next()} * (most - least + 1) >> 64);
  }
  auto Pick(const auto& choices) { return choices[Roll(0, std::ssize(choices) - 1)]; }

 private:
  SeededRandom random_;
};

// Every field ends with '|', the last of a line too.
class TableFile {
 public:
  explicit TableFile(const std::filesystem::path& path) : path_(path), file_(std::fopen(path.c_str(), "w")) {
    if (file_ == nullptr) Abandon();
  }
  TableFile(const TableFile&) = delete;
  TableFile& operator=(const TableFile&) = delete;
  ~TableFile() {
    Flush();
    if (std::fclose(file_) != 0) Abandon();
  }

  void Fields(const auto&... values) { (Field(values), ...); }

  void EndLine() {
    text_.AppendFixed('\n');
    if (text_.size() >= size_t{1} << 20) Flush();
  }

 private:
  void Field(std::string_view text) {
    text_.Append(text);
    text_.AppendFixed('|');
  }
  void Field(int64_t number) {
    constexpr size_t kMaxDigits = 20;
    char* start = text_.Extend(kMaxDigits);
    text_.Resize(std::to_chars(start, start + kMaxDigits, number).ptr - text_.data());
    text_.AppendFixed('|');
  }

  void Flush() {
    if (std::fwrite(text_.data(), 1, text_.size(), file_) != text_.size()) Abandon();
    text_.Clear();
  }

  [[noreturn]] void Abandon() const {
    std::perror(path_.c_str());
    std::exit(1);
  }

  std::filesystem::path path_;
  std::FILE* file_;
  Buffer text_;
};

Words Split(std::string_view text) {
  Words words;
  for (const auto word : std::views::split(text, ' ')) words.emplace_back(word);
  return words;
}

std::chrono::year_month_day Date(int day) { return kFirstDay + std::chrono::days(day); }

int DateKey(const std::chrono::year_month_day& date) {
  return int{date.year()} * 10'000 + unsigned{date.month()} * 100 + unsigned{date.day()};
}

// The fields that customers and suppliers share.
void WriteCompany(std::string_view kind, int64_t key, Dice& dice, TableFile& file) {
  constexpr std::string_view kLetters = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ, ";
  std::string address(dice.Roll(6, 24), ' ');
  for (char& letter : address) letter = dice.Pick(kLetters);
  const int64_t nation = dice.Roll(0, kNations.size() - 1);
  const auto& [name, region] = kNations[nation];
  const std::string city = std::format("{:9.9}{}", name, dice.Roll(0, 9));
  const std::array phone = {dice.Roll(100, 999), dice.Roll(100, 999), dice.Roll(1000, 9999)};
  file.Fields(key, std::format("{}#{:09}", kind, key), address, city, name, region,
              std::format("{}-{}-{}-{}", nation + 10, phone[0], phone[1], phone[2]));
}

void WriteCustomers(const Sizes& sizes, Dice dice, TableFile file) {
  const Words segments = Split("AUTOMOBILE BUILDING FURNITURE HOUSEHOLD MACHINERY");
  for (int64_t key = 1; key <= sizes.customers; ++key) {
    WriteCompany("Customer", key, dice, file);
    file.Fields(dice.Pick(segments));
    file.EndLine();
  }
}

void WriteSuppliers(const Sizes& sizes, Dice dice, TableFile file) {
  for (int64_t key = 1; key <= sizes.suppliers; ++key) {
    WriteCompany("Supplier", key, dice, file);
    file.EndLine();
  }
}

// One word from each list.
std::string Phrase(const std::vector<Words>& lists, Dice& dice) {
  std::string phrase;
  for (const Words& words : lists) phrase.append(phrase.empty() ? "" : " ").append(dice.Pick(words));
  return phrase;
}

void WriteParts(const Sizes& sizes, Dice dice, TableFile file) {
  const Words colors = Split(kColors);
  const std::vector names = {colors, colors};
  const std::vector types = {Split("STANDARD SMALL MEDIUM LARGE ECONOMY PROMO"),
                             Split("ANODIZED BURNISHED PLATED POLISHED BRUSHED"),
                             Split("TIN NICKEL BRASS STEEL COPPER")};
  const std::vector containers = {Split("SM LG MED JUMBO WRAP"), Split("CASE BOX BAG JAR PKG PACK CAN DRUM")};
  for (int64_t key = 1; key <= sizes.parts; ++key) {
    const std::string maker = std::format("MFGR#{}", dice.Roll(1, 5));
    const std::string category = maker + std::to_string(dice.Roll(1, 5));
    const std::string brand = category + std::to_string(dice.Roll(1, 40));
    // At most one roll in a call: the order in which arguments are evaluated is the compiler's choice.
    file.Fields(key, Phrase(names, dice), maker, category, brand);
    file.Fields(dice.Pick(colors));
    file.Fields(Phrase(types, dice));
    file.Fields(dice.Roll(1, 50));
    file.Fields(Phrase(containers, dice));
    file.EndLine();
  }
}

void WriteDates(TableFile file) {
  const Words months =
      Split("January February March April May June July August September October November December");
  const Words seasons =
      Split("Winter Winter Winter Spring Summer Summer Summer Summer Fall Fall Christmas Christmas");
  const Words weekdays = Split("Sunday Monday Tuesday Wednesday Thursday Friday Saturday");
  constexpr std::array kHolidays = {101, 220, 420, 520, 720, 820, 920, 1020, 1120, 1224};
  for (int day = 0; day < kDays; ++day) {
    const std::chrono::year_month_day date = Date(day);
    const int key = DateKey(date);
    const int year = key / 10'000;
    const int month = key / 100 % 100;
    const unsigned weekday = std::chrono::weekday(date).c_encoding();
    const auto day_in_year =
        (std::chrono::sys_days(date) - std::chrono::sys_days(date.year() / 1 / 1)).count() + 1;
    const std::string_view month_name = months[month - 1];
    file.Fields(key, std::format("{} {}, {}", month_name, key % 100, year), weekdays[weekday], month_name,
                year, key / 100, std::format("{:.3}{}", month_name, year), weekday + 1, key % 100,
                day_in_year, month, day_in_year / 7 + 1, seasons[month - 1], weekday == 6,
                Date(day + 1).month() != date.month(), std::ranges::contains(kHolidays, key % 10'000),
                weekday != 0 && weekday != 6);
    file.EndLine();
  }
}

// Prices are in cents.
struct OrderLine {
  int64_t part, supplier, quantity, discount, tax, days_to_commit;
  std::string_view ship_mode;

  int64_t unit_price() const { return 90'000 + part / 10 % 20'001 + 100 * (part % 1'000); }
  int64_t extended_price() const { return quantity * unit_price(); }
  int64_t revenue() const { return extended_price() * (100 - discount) / 100; }
  int64_t supply_cost() const { return unit_price() * 6 / 10; }
};

void WriteLineOrders(const Sizes& sizes, Dice dice, TableFile file) {
  const Words priorities = {"1-URGENT", "2-HIGH", "3-MEDIUM", "4-NOT SPECIFIED", "5-LOW"};
  const Words ship_modes = {"REG AIR", "AIR", "RAIL", "SHIP", "TRUCK", "MAIL", "FOB"};
  std::vector<int> date_keys(kDays);
  for (int day = 0; day < kDays; ++day) date_keys[day] = DateKey(Date(day));

  std::vector<OrderLine> lines;
  for (int64_t order = 1; order <= sizes.orders; ++order) {
    const int64_t key = order / 8 * 32 + order % 8;  // Only the first 8 of each 32 keys are used.
    int64_t customer = 0;
    while (customer % 3 == 0) customer = dice.Roll(1, sizes.customers);  // A third of them never order.
    const int64_t day = dice.Roll(0, kOrderDays - 1);
    const std::string_view priority = dice.Pick(priorities);

    int64_t total_price = 0;
    lines.resize(dice.Roll(1, 7));
    for (OrderLine& line : lines) {
      line = {.part = dice.Roll(1, sizes.parts),
              .supplier = dice.Roll(1, sizes.suppliers),
              .quantity = dice.Roll(1, 50),
              .discount = dice.Roll(0, 10),
              .tax = dice.Roll(0, 8),
              .days_to_commit = dice.Roll(30, 90),
              .ship_mode = dice.Pick(ship_modes)};
      total_price += line.revenue() * (100 + line.tax) / 100;
    }
    for (int number = 0; const OrderLine& line : lines) {
      file.Fields(key, ++number, customer, line.part, line.supplier, date_keys[day], priority, "0",
                  line.quantity, line.extended_price(), total_price, line.discount, line.revenue(),
                  line.supply_cost(), line.tax, date_keys[day + line.days_to_commit], line.ship_mode);
      file.EndLine();
    }
  }
}

}  // namespace
}  // namespace lechwe

int main(int argc, char** argv) {
  using namespace lechwe;
  // Past 350, order keys overflow the schema's INT.
  char* end = nullptr;
  const double scale = argc == 3 ? std::strtod(argv[1], &end) : 0;
  if (!(scale >= 0.001 && scale <= 350) || *end != '\0') {
    std::fputs("Usage: ssb_generate SCALE FOLDER, with a scale from 0.001 to 350 and a folder that exists\n",
               stderr);
    return 2;
  }
  const Sizes sizes(scale);
  const std::filesystem::path folder = argv[2];
  WriteCustomers(sizes, Dice(1), TableFile(folder / "customer.tbl"));
  WriteSuppliers(sizes, Dice(2), TableFile(folder / "supplier.tbl"));
  WriteParts(sizes, Dice(3), TableFile(folder / "part.tbl"));
  WriteDates(TableFile(folder / "dates.tbl"));
  WriteLineOrders(sizes, Dice(4), TableFile(folder / "lineorder.tbl"));
}
