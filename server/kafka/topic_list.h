// A source that reads several topics, by a list or by a pattern.
//
// Its positions are by partition like any other's, so each topic has a number, and its partition p
// is the source's partition number * kPartitionsOfTopic + p. The topics that the source was created
// with count from 0. One that matches later is numbered by a hash of its name, which needs no
// record.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "sql/catalog/relation.h"

namespace freshet {

inline constexpr int32_t kPartitionsOfTopic = 10'000;
inline constexpr size_t kMaxTopicsOfSource = 64;  // Each has its own clients and threads.

using NumberedTopics = std::map<int32_t, std::string>;

bool ReadsSeveralTopics(const Relation& source);
bool HasTopicPattern(const Relation& source);

// The functions that follow throw SqlError for bad options, and past the limits above.

// Those of the list, or else those of `existing` that match the pattern.
std::vector<std::string> ChooseTopics(const Relation& source,
                                      const std::vector<std::string>& existing);

// At CREATE.
void StoreTopics(const std::vector<std::string>& topics, Relation& source);
NumberedTopics NumberTopics(const Relation& source, const std::vector<std::string>& topics);

// The source as it would be if it read only that topic.
Relation SourceOfTopic(const Relation& source, int32_t number, const std::string& topic);

// Between a topic's partitions and the source's.
int32_t SourcePartition(int32_t number, int32_t partition);
void AddTopicOffsets(int32_t number, const Offsets& of_topic, Offsets& of_source);
Offsets OffsetsOfTopic(int32_t number, const Offsets& of_source);

// For a client that lists the topics, and so must be about one.
inline constexpr const char* kListingTopic = "freshet-listing";

}  // namespace freshet
