// Each faulty program has a mended twin, by the chapter "Synchronization and Cache Control".
#include "tests/vulkan/emulated.h"

namespace coopref::test {
namespace {

/// A dispatch has 64 invocations.
struct Passes : Host {
  TestBuffer x = buffer(Words(128)), y = buffer(Words(128));
  VkPipeline writer = pipeline("writer", "a[p.first + i] = i;");
  VkPipeline reader = pipeline("reader", "b[i] = a[p.first + i];");

  void buffer_barrier(VkDeviceSize offset, VkDeviceSize size) {
    const VkBufferMemoryBarrier range{VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER,
                                      nullptr,
                                      shader_write,
                                      shader_read,
                                      VK_QUEUE_FAMILY_IGNORED,
                                      VK_QUEUE_FAMILY_IGNORED,
                                      x.handle,
                                      offset,
                                      size};
    vkCmdPipelineBarrier(commands, compute, compute, 0, 0, nullptr, 1, &range, 0, nullptr);
  }
};

/// Twins that differ in what stands between a write and a read.
void expect_between(const std::string& pattern, const std::function<void(Passes&, bool)>& between) {
  expect_twins(pattern, [&](bool mended) {
    Passes h;
    h.name(VK_OBJECT_TYPE_BUFFER, h.x.handle, "sums");
    h.dispatch(h.writer, h.x, h.y);
    between(h, mended);
    h.dispatch(h.reader, h.x, h.y);
    h.finish();
    REQUIRE(h.y.words[63] == 63);
  });
}

TEST(Barriers, AReadAfterAWriteNeedsOneAndTheReportUsesTheProgramsNames) {
  expect_between(
      R"(missing-barrier: reads bytes 0 to 255 of binding 0 \(a\) \(buffer "sums"\), which dispatch 1 )"
      R"(\(writer\) wrote .*no barrier orders the two.*in kernel reader, dispatch 2)",
      [](Passes& h, bool mended) {
        if (mended) h.barrier(compute, shader_write, compute, shader_read);
      });
}

TEST(Barriers, ItMustMakeTheWriteAvailable) {
  expect_between("makes that write available", [](Passes& h, bool mended) {
    h.barrier(compute, mended ? shader_write : shader_read, compute, shader_read);
  });
}

TEST(Barriers, ItMustMakeTheWriteVisible) {
  expect_between("makes that write visible", [](Passes& h, bool mended) {
    h.barrier(compute, shader_write, compute, mended ? shader_read : shader_write);
  });
}

TEST(Barriers, ItMustNameBothStages) {
  constexpr VkAccessFlags all = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;
  expect_between("no barrier orders", [](Passes& h, bool mended) {
    h.barrier(mended ? compute : transfer, all, compute, all);
  });
  expect_between("no barrier orders", [](Passes& h, bool mended) {
    h.barrier(compute, all, mended ? VkFlags{VK_PIPELINE_STAGE_ALL_COMMANDS_BIT} : transfer, all);
  });
}

TEST(Barriers, ARangeCountsToTheByte) {
  expect_between("reads bytes 255 to 255 .*available",
                 [](Passes& h, bool mended) { h.buffer_barrier(0, mended ? 256 : 255); });
  expect_between("reads bytes 100 to 100 ", [](Passes& h, bool mended) {
    h.buffer_barrier(0, 100);
    h.buffer_barrier(mended ? 100 : 101, VK_WHOLE_SIZE);
  });
}

TEST(Barriers, TheyChainOnlyThroughACommonStage) {
  expect_between("no barrier orders", [](Passes& h, bool mended) {
    h.barrier(compute, shader_write, transfer, 0);
    h.barrier(mended ? transfer : VkFlags{VK_PIPELINE_STAGE_DRAW_INDIRECT_BIT}, 0, compute,
              shader_read);
  });
}

TEST(Barriers, ASubmissionOrdersNothingButAnAwaitedFenceDoes) {
  expect_between("no barrier orders", [](Passes& h, bool mended) {
    const VkFenceCreateInfo info{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    VkFence fence{};
    require_success(vkCreateFence(h.device, &info, nullptr, &fence));
    require_success(h.submit({}, {}, fence));
    if (mended) require_success(vkWaitForFences(h.device, 1, &fence, VK_TRUE, UINT64_MAX));
  });
}

TEST(Barriers, AnEventCoversOnlyWhatCameBeforeIt) {
  expect_twins("no barrier orders", [](bool mended) {
    Passes h;
    const VkEventCreateInfo info{VK_STRUCTURE_TYPE_EVENT_CREATE_INFO};
    VkEvent event{};
    require_success(vkCreateEvent(h.device, &info, nullptr, &event));
    if (!mended) vkCmdSetEvent(h.commands, event, compute);
    h.dispatch(h.writer, h.x, h.y);
    if (mended) vkCmdSetEvent(h.commands, event, compute);
    const VkMemoryBarrier all{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, shader_write, shader_read};
    vkCmdWaitEvents(h.commands, 1, &event, compute, compute, 1, &all, 0, nullptr, 0, nullptr);
    h.dispatch(h.reader, h.x, h.y);
    h.finish();
    REQUIRE(vkGetEventStatus(h.device, event) == VK_EVENT_SET);
  });
}

TEST(Barriers, AnotherQueueNeedsASemaphoreForTheRightStage) {
  for (const auto type : {VK_SEMAPHORE_TYPE_BINARY, VK_SEMAPHORE_TYPE_TIMELINE}) {
    expect_twins("vkCmdFillBuffer wrote .*different queues", [&](bool mended) {
      Passes h;
      VkSemaphore filled = h.semaphore(type);
      h.begin(Host::transfer_family);
      vkCmdFillBuffer(h.commands, h.x.handle, 0, VK_WHOLE_SIZE, 7);
      require_success(h.submit({}, {.semaphore = filled, .value = 1, .stageMask = transfer}));
      h.dispatch(h.reader, h.x, h.y);
      require_success(
          h.submit({.semaphore = filled, .value = 1, .stageMask = mended ? compute : transfer}));
      h.finish();
      REQUIRE(h.y.words[63] == 7);
    });
  }
}

TEST(Barriers, AWriteAfterAReadNeedsOnlyAnOrder) {
  expect_twins("writes bytes 0 to 255 .*\\(reader\\) read", [](bool mended) {
    Passes h;
    h.dispatch(h.reader, h.x, h.y);
    if (mended) h.barrier(compute, 0, compute, 0);
    h.dispatch(h.writer, h.x, h.y);
    h.finish();
  });
}

TEST(Barriers, DisjointPartsOfOneBindingNeedNone) {
  expect_twins("writes bytes 252 to 255 ", [](bool mended) {
    Passes h;
    h.dispatch(h.writer, h.x, h.y);
    h.dispatch(h.writer, h.x, h.y, {.first = mended ? 64U : 63U});
    h.finish();
  });
}

TEST(Barriers, AtomicsNeedNoneAmongThemselves) {
  expect_twins("missing-barrier", [](bool mended) {
    Passes h;
    VkPipeline counter = h.pipeline("counter", "atomicAdd(a[0], 1);");
    h.dispatch(counter, h.x, h.y);
    h.dispatch(mended ? counter : h.reader, h.x, h.y);
    h.finish();
    REQUIRE(h.x.words[0] == (mended ? 128 : 64));
  });
}

TEST(Barriers, AddressesAndAliasesAreSeenThrough) {
  expect_twins("reads bytes 0 to 255 of binding 0 .* from byte 256 of the buffer at",
               [](bool mended) {
                 Passes h;
                 const TestBuffer upper_half = h.device_buffer(64, h.x.memory, 256);
                 h.dispatch(h.pipeline("by_address", "p.address.words[64 + i] = i;"), h.y, h.y,
                            {h.x.address});
                 if (mended) h.barrier(compute, shader_write, compute, shader_read);
                 h.dispatch(h.reader, upper_half, h.y);
                 h.finish();
                 REQUIRE(h.y.words[63] == 63);
               });
}

TEST(Barriers, ACopyNeedsOneToo) {
  expect_twins("reads bytes 0 to 3 of the source.*in kernel vkCmdCopyBuffer", [](bool mended) {
    Passes h;
    h.dispatch(h.writer, h.x, h.y);
    h.barrier(compute, shader_write, compute | transfer,
              mended ? VkFlags{VK_ACCESS_TRANSFER_READ_BIT} : shader_read);
    const VkBufferCopy region{252, 0, 8};
    vkCmdCopyBuffer(h.commands, h.x.handle, h.y.handle, 1, &region);
    h.finish();
    REQUIRE(h.y.words[0] == 63);
  });
}

TEST(Barriers, IndirectNumbersAreReadInAStageOfTheirOwn) {
  expect_twins("the numbers of workgroups", [](bool mended) {
    Passes h;
    h.dispatch(h.pipeline("planner", "if (i < 3) a[i] = i == 0 ? 3 : 1;"), h.y, h.y);
    mended ? h.barrier(compute, shader_write, VK_PIPELINE_STAGE_DRAW_INDIRECT_BIT,
                       VK_ACCESS_INDIRECT_COMMAND_READ_BIT)
           : h.barrier(compute, shader_write, compute, shader_read);
    h.bind(h.writer, h.x, h.x, {});
    vkCmdDispatchIndirect(h.commands, h.y.handle, 0);
    h.finish();
    REQUIRE(h.x.words[95] == 95 && h.x.words[96] == 0);
  });
}

}  // namespace
}  // namespace coopref::test
