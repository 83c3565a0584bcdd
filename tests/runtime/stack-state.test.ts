import { storedResources } from "../../components/runtime/stack-state";
import { register } from "../support/mocks";

test("a state that is caught while it is being saved is read again", async () => {
  const state = { "urn:pulumi:test::p::kube-foundation:index:Inventory::one": { outputs: {} } };
  let reads = 0;
  const after = {
    get state() {
      if (++reads < 3) throw new Error("failed to load checkpoint: EOF");
      return state;
    },
  };
  const { result } = await register(storedResources, { after });
  expect(await result()).toMatchObject([{ kind: "Inventory", name: "one" }]);
});
