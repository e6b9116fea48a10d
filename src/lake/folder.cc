#include "lake/folder.h"

namespace lechwe {

void Disposable::SetCondemned(bool is_condemned) {
  if (is_condemned_.exchange(is_condemned) != is_condemned) volume_.condemned += is_condemned ? 1 : -1;
}

void Disposable::Release(const std::string& folder, std::string_view name) {
  if (!is_condemned_) return;
  volume_.garbage.Add(folder + std::string(name));
  --volume_.condemned;
}

void Folder::Discard(std::string_view object) const {
  if (!volume().store.Delete(NameOf(object))) volume().has_leftovers = true;
}

Result<std::shared_ptr<HeldObject>> HeldObject::Create(std::shared_ptr<Folder> folder, std::string name,
                                                       std::string_view bytes,
                                                       std::span<const ObjectPart> parts) {
  auto object = std::make_shared<HeldObject>(std::move(folder), std::move(name));
  object->Condemn();
  TRY(object->folder().Create(object->name(), bytes, parts));
  return object;
}

}  // namespace lechwe
