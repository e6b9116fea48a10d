#include "lake/folder.h"

namespace lechwe {

Folder::~Folder() {
  if (is_condemned_ && !volume_.store.DeleteFolder(name_)) volume_.has_leftovers = true;
}

void Folder::Discard(std::string_view object) const {
  if (!volume_.store.Delete(NameOf(object))) volume_.has_leftovers = true;
}

}  // namespace lechwe
