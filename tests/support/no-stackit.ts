// A test on mocks must not reach STACKIT through a client that happens to be installed.
jest.mock("../../components/stackit/cloud/client", () => ({
  ...jest.requireActual("../../components/stackit/cloud/client"),
  listBalancers: async () => [],
}));
