using Opc.Ua;
using Opc.Ua.Server;

namespace SciTS.OpcUaPeer;

internal sealed class PeerServer : StandardServer
{
    protected override MasterNodeManager CreateMasterNodeManager(
        IServerInternal server,
        ApplicationConfiguration configuration
    ) => new(server, configuration, null, new INodeManager[] { new Plant(server, configuration) });

    protected override void OnServerStarted(IServerInternal server)
    {
        base.OnServerStarted(server);
        server.SessionManager.ImpersonateUser += (_, login) => login.Identity = Check(login.NewIdentity);
    }

    private static UserIdentity Check(UserIdentityToken token)
    {
        if (
            token is UserNameIdentityToken user
            && !(user.UserName == "shift" && "kält e"u8.SequenceEqual(user.DecryptedPassword))
        )
        {
            throw new ServiceResultException(StatusCodes.BadUserAccessDenied);
        }

        return new UserIdentity(token);
    }
}
